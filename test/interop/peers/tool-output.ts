import { expect } from 'vitest';
import { type KafkaTool, runKafkaTool } from './kafka.ts';

export const linesOf = (text: string) => text.split('\n').filter((line) => line.trim());
export const rowsOf = (text: string) => linesOf(text).map((line) => line.trim().split(/\s+/));

/** Runs Kafka's tools against a cluster. Spaces separate the flags. */
export function kafkaToolsFor(bootstrap: () => string) {
  const argumentsOf = (flags: string) => ['--bootstrap-server', bootstrap(), ...flags.split(' ')];

  /** Most of the tools exit with 0 whatever went wrong, so they must also log no warning or error. */
  async function run(tool: KafkaTool, flags: string, options = {}) {
    const { stdout, stderr } = await runKafkaTool(tool, argumentsOf(flags), options);
    expect(stdout + stderr).not.toMatch(/WARN|ERROR|Error|Exception/);
    return stdout;
  }
  return { argumentsOf, run };
}
