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
  const count = Number(input.varint()) / 2;
  let name = file.proto.package;
  let candidates: readonly DescriptorProto[] = file.proto.messageType;
  for (let level = 0; level < Math.max(count, 1); level++) {
    const index = count === 0 ? 0 : Number(input.varint()) / 2;
    let message = candidates[index];
    // Most clients count the entries of maps among the nested messages, but Confluent's for JavaScript does not.
    if (message?.options?.mapEntry) message = candidates.filter(({ options }) => !options?.mapEntry)[index];
    if (message === undefined || !Number.isInteger(count)) {
      throw new Fault('does not start with the indexes of a message of its schema');
    }
    name = qualify(name, message.name);
    candidates = message.nestedType;
  }
  return name;
}
