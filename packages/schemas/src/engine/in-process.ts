import { HighwaterError } from '@highwater/protocol/portable';
import { SchemaEngine } from './engine.ts';
import { Executor } from './executor.ts';
import { RequestWriter, readReply } from './messages.ts';

/** An engine on the caller's own thread, which nothing can cut short. It is for the simulation and for tests. */
export function inProcessSchemaEngine(): SchemaEngine {
  const executor = new Executor(new Int32Array(2));
  const requests = new RequestWriter();
  return new SchemaEngine({
    async run(job) {
      const reply = await executor.execute(requests.write([job]));
      requests.noteReply(reply);
      const [result] = readReply(reply);
      if (result instanceof HighwaterError) throw result;
      return result;
    },
    async close() {},
  });
}
