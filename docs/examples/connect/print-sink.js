import { deserializers } from 'highwater/client';

/** @type {import('highwater/connect').Connector} */
export default function printSink(settings) {
  const field = settings.text('field');
  return {
    convert: ({ value }) => deserializers.json(value)[field],
    async write(items) {
      console.log(items.join('\n'));
    },
  };
}
