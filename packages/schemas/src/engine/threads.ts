import { SchemaEngine } from './engine.ts';
import type { Job, JobRunner, RegisteredSchema } from './jobs.ts';
import { SchemaThread, type ThreadHooks } from './thread.ts';

/** How long a schema's values stay off the usual thread after a slow job. */
const SLOW_FOR_MS = 60_000;
const NO_HOOKS: ThreadHooks = { onSlowJob() {}, reroute: () => undefined };

/**
 * An engine with up to three worker threads that run `program`. One does the registry's inspections, one converts
 * values, and one converts the values of schemas that have been slow. So a slow schema holds up others only once.
 */
export function threadedSchemaEngine(program: URL): SchemaEngine {
  const slowUntilMs = new WeakMap<RegisteredSchema, number>();
  const onSlowJob = (job: Job): void => {
    if ('schemas' in job)
      for (const schema of job.schemas) slowUntilMs.set(schema, performance.now() + SLOW_FOR_MS);
  };
  const isSlow = (schema: RegisteredSchema): boolean =>
    slowUntilMs.has(schema) && (slowUntilMs.get(schema) as number) > performance.now();
  const reroute = (job: Job): JobRunner | undefined => {
    if (!('schemas' in job)) return inspections;
    return job.schemas.some(isSlow) ? slowValues : undefined;
  };
  const inspections = new SchemaThread(program, NO_HOOKS);
  const slowValues = new SchemaThread(program, { ...NO_HOOKS, onSlowJob });
  const values = new SchemaThread(program, { onSlowJob, reroute });
  return new SchemaEngine({
    run: (job) => (reroute(job) ?? values).run(job),
    async close() {
      await Promise.all([inspections, slowValues, values].map((thread) => thread.close()));
    },
  });
}
