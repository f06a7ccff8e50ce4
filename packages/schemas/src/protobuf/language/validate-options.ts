// The places where protoc refuses a standard option.

import { isFieldSet } from '@bufbuild/protobuf';
import {
  type FeatureSet,
  FeatureSetSchema,
  type FieldDescriptorProto,
  type FileDescriptorProto,
  FieldDescriptorProto_Label as Label,
  FeatureSet_FieldPresence as Presence,
  FieldOptions_OptionTargetType as Target,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt';
import { fileScope, isSet, qualify, refuse, scopesIn } from './descriptors.ts';

const UNPACKABLE = [Type.STRING, Type.BYTES, Type.MESSAGE, Type.GROUP];
const LONGS = [Type.INT64, Type.UINT64, Type.SINT64, Type.FIXED64, Type.SFIXED64];

export function validateOptions(file: FileDescriptorProto): void {
  const checkFeatures = (name: string, target: Target, features: FeatureSet | undefined) => {
    if (features === undefined) return;
    if (file.syntax !== 'editions') refuse(name, 'sets features, which only editions have');
    for (const feature of FeatureSetSchema.fields) {
      if (isFieldSet(features, feature) && !feature.proto.options?.targets.includes(target)) {
        refuse(name, `cannot set the feature ${feature.name}`);
      }
    }
  };
  checkFeatures('The file', Target.TARGET_TYPE_FILE, file.options?.features);
  if (file.options?.features?.fieldPresence === Presence.LEGACY_REQUIRED) {
    refuse('The file', 'cannot make all its fields required');
  }
  for (const { name, message, enums, extensions } of scopesIn(fileScope(file))) {
    checkFeatures(name, Target.TARGET_TYPE_MESSAGE, message?.options?.features);
    for (const oneof of message?.oneofDecl ?? []) {
      checkFeatures(qualify(name, oneof.name), Target.TARGET_TYPE_ONEOF, oneof.options?.features);
    }
    for (const { name: enumName, options } of enums) {
      checkFeatures(qualify(name, enumName), Target.TARGET_TYPE_ENUM, options?.features);
      if (options && isSet(options, 'allowAlias') && !options.allowAlias) {
        refuse(qualify(name, enumName), 'sets allow_alias to false, which has no effect');
      }
    }
    for (const field of [...(message?.field ?? []), ...extensions]) {
      checkFeatures(qualify(name, field.name), Target.TARGET_TYPE_FIELD, field.options?.features);
      const misplaced = misplacedOption(file, field);
      if (misplaced)
        refuse(qualify(name, field.name), `is not a field that can have the option ${misplaced}`);
    }
  }
}

function misplacedOption(file: FileDescriptorProto, field: FieldDescriptorProto): string | undefined {
  const { options, type } = field;
  if (options === undefined) return undefined;
  const repeated = field.label === Label.REPEATED;
  if (options.packed && (!repeated || UNPACKABLE.includes(type))) return 'packed';
  if (file.syntax === 'editions' && isSet(options, 'packed')) return 'packed';
  if (options.jstype && !LONGS.includes(type)) return 'jstype';
  if (options.lazy && type !== Type.MESSAGE) return 'lazy';
  const { fieldPresence, messageEncoding, repeatedFieldEncoding } = options.features ?? {};
  if (fieldPresence && (repeated || isSet(field, 'oneofIndex'))) return 'features.field_presence';
  if (fieldPresence === Presence.IMPLICIT && type === Type.MESSAGE) return 'features.field_presence';
  if (messageEncoding && type !== Type.MESSAGE) return 'features.message_encoding';
  if (repeatedFieldEncoding && !repeated) return 'features.repeated_field_encoding';
  return undefined;
}
