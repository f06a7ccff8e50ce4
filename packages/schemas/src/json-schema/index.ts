import { Ajv } from 'ajv';
import { InvalidValue, invalidSchema, type ParseSchema } from '../format.ts';

export const parseJsonSchema: ParseSchema = (source) => {
  try {
    const schema = JSON.parse(source.text);
    const text = JSON.stringify(schema);
    const validate = new Ajv({ strict: false, validateSchema: false, logger: false }).compile(schema);
    const check = (payload: Buffer): Buffer => {
      let value: unknown;
      try {
        value = JSON.parse(payload.toString());
      } catch {
        throw new InvalidValue([], 'is not JSON');
      }
      if (validate(value)) return payload;
      const error = validate.errors?.[0];
      throw new InvalidValue(error?.instancePath.split('/').slice(1) ?? [], error?.message ?? 'is invalid');
    };
    return {
      text,
      normalizedText: () => text,
      whyCannotRead: (writer) => (writer.text === text ? [] : ['#: the schemas differ']),
      encode: check,
      check,
      decode: (payload) => payload,
    };
  } catch (error) {
    throw invalidSchema(`The JSON schema is invalid: ${(error as Error).message}`);
  }
};
