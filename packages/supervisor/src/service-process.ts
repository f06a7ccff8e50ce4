import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { createInterface } from 'node:readline';
import { StartupError } from '@highwater/protocol/portable';
import { COMMAND_PATH } from '#command';
import type { PlannedService } from './cluster-layout.ts';

/** The command, hidden from `--help`, that runs a list of services in one process. */
export const SHARED_COMMAND = 'services';

export interface ServiceSpec extends PlannedService {
  readonly env: NodeJS.ProcessEnv;
}

interface SharedSpec {
  readonly kind: typeof SHARED_COMMAND;
  readonly name: string;
  readonly services: readonly PlannedService[];
  readonly env: NodeJS.ProcessEnv;
}

interface Events {
  /** The process printed a line on its standard output or error. */
  line: [line: string];
  /** The process ended after a successful start. */
  exit: [how: string];
}

const STOP_TIMEOUT_MS = 45_000;
const MAX_HELD_LINES = 100;

/** The child process of one service of a local cluster, or of all its services. The object outlives restarts. */
export class ServiceProcess extends EventEmitter<Events> {
  readonly spec: ServiceSpec | SharedSpec;
  #child: ChildProcess | undefined;
  #closed: Promise<unknown> = Promise.resolve();
  #thawer: ChildProcess | undefined;

  constructor(spec: ServiceSpec | SharedSpec) {
    super();
    this.spec = spec;
  }

  get kind(): string {
    return this.spec.kind;
  }

  /** The process id, or undefined while the process is not running. */
  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Starts the process, and resolves once the service is ready. */
  start(): Promise<void> {
    const { kind, name, env } = this.spec;
    if (this.#child) throw new Error(`${name} is already running.`);
    const child = spawn(process.execPath, [COMMAND_PATH, kind, ...argumentsOf(this.spec)], {
      env,
      // The service reports readiness on the IPC channel. However this process ends, the channel closes, and the
      // service then stops.
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      // A detached child does not get the terminal's Ctrl-C, which would stop the services in no particular order.
      detached: true,
    });
    this.#child = child;
    this.#closed = new Promise((resolve) => child.once('close', resolve));

    // Until the service is ready, its standard error is held back, to be given as the reason for a failed start.
    let held: string[] | undefined = [];
    const print = (line: string) => this.emit('line', line);
    const complain = (line: string) => (held && held.length < MAX_HELD_LINES ? held.push(line) : print(line));
    if (child.stdout) createInterface({ input: child.stdout }).on('line', print);
    if (child.stderr) createInterface({ input: child.stderr }).on('line', complain);
    child.on('error', ({ message }) => complain(message));

    return new Promise((resolve, reject) => {
      child.once('message', () => {
        held?.forEach(print);
        held = undefined;
        resolve();
      });
      child.once('close', (code, signal) => {
        this.#child = undefined;
        this.#dismissThawer();
        const how = signal ? `was killed by ${signal}` : `exited with code ${code}`;
        if (!held) return void this.emit('exit', how);
        const reason = held.join('\n').replace(/^error: /, '');
        // A process with several services says by itself which of them failed.
        const isNamed = kind === SHARED_COMMAND && reason !== '';
        reject(new StartupError(isNamed ? reason : `${name} did not start: ${reason || `it ${how}.`}`));
      });
    });
  }

  /** Sends the signal, and resolves once the process has exited. SIGKILL follows after `STOP_TIMEOUT_MS`. */
  async kill(signal: NodeJS.Signals): Promise<void> {
    const child = this.#child;
    if (!child) return;
    child.kill(signal);
    if (this.#thawer) this.thaw();
    const timer = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT_MS);
    await this.#closed;
    clearTimeout(timer);
  }

  freeze(): void {
    const child = this.#running();
    // A frozen service cannot notice that this process has died. A shell waits for that, and then resumes the
    // service.
    this.#thawer ??= spawn('/bin/sh', ['-c', `read line; kill -CONT ${child.pid}`], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    child.kill('SIGSTOP');
  }

  thaw(): void {
    this.#running().kill('SIGCONT');
    this.#dismissThawer();
  }

  #running(): ChildProcess {
    if (!this.#child) throw new Error(`${this.spec.name} is not running.`);
    return this.#child;
  }

  #dismissThawer(): void {
    this.#thawer?.kill('SIGKILL');
    this.#thawer = undefined;
  }
}

function argumentsOf(spec: ServiceSpec | SharedSpec): string[] {
  if (spec.kind === SHARED_COMMAND) return [JSON.stringify(spec.services)];
  return spec.overrides.map((override) => `--override=${override}`);
}
