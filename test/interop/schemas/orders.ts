// One order in each format, with a reference to its money.

export const FORMATS = ['AVRO', 'JSON', 'PROTOBUF'] as const;
export type Format = (typeof FORMATS)[number];

/** How the tests and the peers tell each other of an order. Numbers are in digits, and the photo is in base64. */
export interface Order {
  id: string;
  total: { amount: string };
  photo: string;
  note?: string;
}

/** The second version adds a note, and the broken one also makes the id a string. */
export type Edition = 'first' | 'second' | 'broken';

export const MONEY = {
  AVRO: {
    name: 'shop.Money',
    schema: JSON.stringify({
      type: 'record',
      name: 'Money',
      namespace: 'shop',
      fields: [{ name: 'amount', type: { type: 'bytes', logicalType: 'decimal', precision: 20, scale: 2 } }],
    }),
  },
  JSON: {
    name: 'money.json',
    schema: JSON.stringify({ $id: 'money.json', type: 'object', properties: { amount: { type: 'string' } } }),
  },
  PROTOBUF: {
    name: 'money.proto',
    schema: 'syntax = "proto3"; package shop; message Money { string amount = 1; }',
  },
};

export function orderSchema(format: Format, edition: Edition) {
  const hasNote = edition !== 'first';
  const idOr = (type: string) => (edition === 'broken' ? 'string' : type);
  if (format === 'PROTOBUF') {
    const fields = `${idOr('int64')} id = 1; Money total = 2; bytes photo = 3; ${hasNote ? 'string note = 4;' : ''}`;
    return `syntax = "proto3"; package shop; import "money.proto"; message Order { ${fields} }`;
  }
  if (format === 'JSON') {
    const properties = {
      id: { type: idOr('integer') },
      total: { $ref: 'money.json' },
      photo: { type: 'string' },
      ...(hasNote && { note: { type: 'string' } }),
    };
    return JSON.stringify({ title: 'Order', type: 'object', properties, additionalProperties: false });
  }
  const fields = [
    { name: 'id', type: idOr('long') },
    { name: 'total', type: 'shop.Money' },
    { name: 'photo', type: 'bytes' },
    ...(hasNote ? [{ name: 'note', type: ['null', 'string'], default: null }] : []),
  ];
  return JSON.stringify({ type: 'record', name: 'Order', namespace: 'shop', fields });
}

/** The descriptors that `protoc` would put into generated code. Confluent's serializers register these. */
export function orderDescriptors(edition: Edition) {
  const field = (name: string, number: number, type: string, more = {}) => ({
    name,
    number,
    type,
    label: 'LABEL_OPTIONAL',
    ...more,
  });
  const file = { package: 'shop', syntax: 'proto3' };
  const fields = [
    field('id', 1, 'TYPE_INT64'),
    field('total', 2, 'TYPE_MESSAGE', { typeName: '.shop.Money' }),
    field('photo', 3, 'TYPE_BYTES'),
    ...(edition === 'first' ? [] : [field('note', 4, 'TYPE_STRING')]),
  ];
  return [
    {
      ...file,
      name: 'money.proto',
      messageType: [{ name: 'Money', field: [field('amount', 1, 'TYPE_STRING')] }],
    },
    {
      ...file,
      name: 'order.proto',
      dependency: ['money.proto'],
      messageType: [{ name: 'Order', field: fields }],
    },
  ];
}

/** An order as `curl` writes and reads it. Only Avro has a type for decimals. */
export function plainJsonOf(format: Format, { id, total, photo, note }: Order) {
  const amount = format === 'AVRO' ? total.amount : `"${total.amount}"`;
  return `{"id":${id},"total":{"amount":${amount}},"photo":"${photo}"${note ? `,"note":"${note}"` : ''}}`;
}
