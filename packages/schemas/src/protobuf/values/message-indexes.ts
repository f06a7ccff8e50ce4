import type { DescFile } from '@bufbuild/protobuf';
import type { DescriptorProto } from '@bufbuild/protobuf/wkt';
import { qualify } from '../language/descriptors.ts';
import { Fault } from './fault.ts';
import type { WireReader } from './wire.ts';

/**
 * Reads the start of a payload, and returns the full name of its message. The start is a count and then a path through
 * the file's nested messages, all in zigzag varints. A count of 0 stands for the first message.
 */
export function readMessageName(input: WireReader, file: DescFile): string {
  // @kafkajs/confluent-schema-registry writes the first message with no indexes, so its payload is empty or starts with
  // a tag. A tag is 8 or more, which as a count would mean a message that is nested four deep.
  const mayLackIndexes = input.end === 0 || input.varintBits() > 3;
  const name = followIndexes(input, file);
  if (name !== undefined) return name;
  const [first] = file.messages;
  if (!mayLackIndexes || first === undefined) {
    throw new Fault('does not start with the indexes of a message of its schema');
  }
  input.pos = 0;
  return first.typeName;
}

function followIndexes(input: WireReader, file: DescFile): string | undefined {
  const next = () => {
    try {
      return input.read('sint32', 32) as number;
    } catch {
      return Number.NaN;
    }
  };
  const count = next();
  if (!(count >= 0)) return undefined;
  let name = file.proto.package;
  let candidates: readonly DescriptorProto[] = file.proto.messageType;
  for (let level = 0; level < Math.max(count, 1); level++) {
    const index = count === 0 ? 0 : next();
    let message = candidates[index];
    // Most clients count the entries of maps among the nested messages, but Confluent's for JavaScript does not.
    if (message?.options?.mapEntry) message = candidates.filter(({ options }) => !options?.mapEntry)[index];
    if (message === undefined) return undefined;
    name = qualify(name, message.name);
    candidates = message.nestedType;
  }
  return name;
}
