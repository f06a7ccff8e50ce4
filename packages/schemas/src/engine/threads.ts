import { SchemaEngine } from './engine.ts';
import { type Job, type JobRunner, type RegisteredSchema, sizeOf } from './jobs.ts';
import { SchemaThread } from './thread.ts';

/** How long a schema's values stay off the usual thread after a slow job. */
const SLOW_FOR_MS = 60_000;
/** Only a single large value makes a job of this size, since other writes come in slices. */
const LARGE_JOB_BYTES = 1024 * 1024;

/**
 * An engine with up to three worker threads that run `program`. One does the registry's inspections, one converts
 * values, and one converts large values and those of slow schemas. So a slow schema holds up others only briefly.
 */
export function threadedSchemaEngine(program: URL): SchemaEngine {
  const slowUntilMs = new WeakMap<RegisteredSchema, number>();
  const isSlow = (schema: RegisteredSchema): boolean =>
    slowUntilMs.has(schema) && (slowUntilMs.get(schema) as number) > performance.now();
  const onSlowJob = (job: Job, isParsing: boolean): void => {
    // A schema that is slow to parse would be so again.
    const untilMs = isParsing ? Number.POSITIVE_INFINITY : performance.now() + SLOW_FOR_MS;
    for (const schema of 'schemas' in job ? job.schemas : [])
      slowUntilMs.set(schema, Math.max(untilMs, slowUntilMs.get(schema) ?? 0));
  };
  const reroute = (job: Job): JobRunner | undefined => {
    if (!('schemas' in job)) return inspections;
    return job.schemas.some(isSlow) || sizeOf(job.values) > LARGE_JOB_BYTES ? slowValues : undefined;
  };
  const inspections = new SchemaThread(program, { onSlowJob });
  // A large value is slow through no fault of its schema.
  const slowValues = new SchemaThread(program, {
    onSlowJob: (job, isParsing) => 'schemas' in job && job.schemas.some(isSlow) && onSlowJob(job, isParsing),
  });
  const values = new SchemaThread(program, { onSlowJob, reroute });
  return new SchemaEngine({
    run: (job) => (reroute(job) ?? values).run(job),
    async close() {
      await Promise.all([inspections, slowValues, values].map((thread) => thread.close()));
    },
  });
}
