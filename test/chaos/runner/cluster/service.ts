import { appendFileSync } from 'node:fs';
import { ServiceProcess, type ServiceSpec } from '@highwater/supervisor';
import { nowMs, sleep } from '../../../support/time.ts';

/** A service that is started again, as by an orchestrator, whenever it is down and should not be. */
export class Service {
  readonly name: string;
  readonly kind: ServiceSpec['kind'];
  /** What the cluster's description calls this controller or coordinator. */
  electedId: string | undefined;
  /** Why it does not serve. */
  trouble: string | undefined = 'It has not been started.';
  readonly #process: ServiceProcess;
  readonly #log: (line: string) => void;
  #wanted = false;
  #starting: Promise<void> = Promise.resolve();

  constructor(spec: ServiceSpec, logPath: string, onCrash: (message: string) => void) {
    this.name = spec.name;
    this.kind = spec.kind;
    this.#log = (line) => appendFileSync(logPath, `${line}\n`);
    this.#process = new ServiceProcess(spec);
    this.#process.on('line', (line) => {
      this.#log(line);
      if (line.includes(`"${spec.kind} started"`)) this.electedId = JSON.parse(line)[`${spec.kind}Id`];
    });
    this.#process.on('exit', (how) => {
      this.#log(JSON.stringify({ time: new Date(nowMs()), msg: `the process ${how}` }));
      if (!this.#wanted) return;
      onCrash(`${spec.name} ${how}, and no fault had stopped it.`);
      this.start();
    });
  }

  async startOnce() {
    this.#wanted = true;
    await this.#process.start();
    this.trouble = undefined;
  }

  /** Keeps trying in the background, since no service can start while Redis is away. */
  start() {
    this.#wanted = true;
    this.trouble = 'It is starting.';
    this.#starting = this.#keepTrying();
  }

  async stop(signal: 'SIGKILL' | 'SIGTERM') {
    this.#wanted = false;
    await this.#process.kill(signal);
    await this.#starting;
    this.trouble = 'It is stopped.';
  }

  /** Gives the function that thaws it. */
  freeze() {
    const { pid } = this.#process;
    if (pid) this.#process.freeze();
    return () => pid && pid === this.#process.pid && this.#process.thaw();
  }

  async #keepTrying() {
    while (this.#wanted) {
      try {
        return await this.startOnce();
      } catch (error) {
        this.trouble = error.message;
        this.#log(error.message);
        await sleep(250);
      }
    }
  }
}
