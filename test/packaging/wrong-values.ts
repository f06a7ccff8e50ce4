/** Each of these statements is wrong in its field `cents`, and a compiler's error must be there, or name it. */
export const WRONG_VALUES = [
  "producer.send({ topic: payments, value: { id: 'a', cents: '1' } });",
  "producer.send({ topic: payments, value: { id: 'a' } });",
  'producer.send({ topic: payments, value: stale });',
  "producer.transact([{ topic: 'a', value: 1 }, { topic: payments, value: { id: 'a', cents: '1' } }]);",
  "producer.transact([{ topic: payments, value: { id: 'a' } }]);",
  "counted.send({ topic: 'a', value: { cents: '1' } });",
  "counted.transact([{ topic: 'a', value: { cents: '1' } }]);",
  'new Worker({ ...queue, topics: payments, handler: (job: Job<typeof stale>) => job });',
];

/** The statements begin on the second line. */
export const WRONG_PROGRAM = [
  "import { defineTopic, type Job, type Producer, Worker } from 'highwater/client'; import { z } from 'zod'; function wrong() {",
  ...WRONG_VALUES,
  '}',
  'declare const producer: Producer, counted: Producer<{ cents: number }>, stale: { id: string; cents: string };',
  "const payments = defineTopic('payments', z.object({ id: z.string(), cents: z.number() }));",
  "const queue = { bootstrap: 'a:1', queue: 'q' };",
].join('\n');

/** Returns the statements for which no error in the output of `tsc` leads to the field. */
export function unexplained(output: string): string[] {
  const errors = [...output.matchAll(/^\S+\((\d+),(\d+)\): (.*(?:\n .*)*)/gm)];
  return WRONG_VALUES.filter(
    (statement, index) =>
      !errors.some(
        ([, line, column, message]) =>
          Number(line) === index + 2 &&
          (statement.startsWith('cents', Number(column) - 1) || /[.']cents'/.test(message ?? '')),
      ),
  );
}
