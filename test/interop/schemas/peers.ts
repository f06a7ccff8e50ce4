import { join } from 'node:path';
import { lineProgram } from '../clients/line-program.ts';
import { CONFLUENT_KAFKA_VERSION, pythonWith } from '../peers/python.ts';
import { installNodeSchemaClients } from '../peers/schema-clients.ts';

export const CLIENTS = ['kafkajs', 'confluent', 'python'] as const;
export type Client = (typeof CLIENTS)[number];

/** Starts a program for each client. A request and its reply are each one word of JSON in base64. */
export async function startPeers() {
  const [modules, python] = await Promise.all([
    installNodeSchemaClients(),
    pythonWith([`confluent-kafka[avro,json,protobuf]==${CONFLUENT_KAFKA_VERSION}`]),
  ]);
  const onNode = (client: Client) =>
    lineProgram(process.execPath, [join(import.meta.dirname, 'node-peer.js'), client, modules]);
  const programs = {
    kafkajs: onNode('kafkajs'),
    confluent: onNode('confluent'),
    python: lineProgram(python, [join(import.meta.dirname, 'python_peer.py')]),
  };
  return {
    async ask(client: Client, action: 'register' | 'write' | 'read', request: object) {
      let reply: unknown;
      const session = programs[client].open(([word]) => {
        reply = JSON.parse(Buffer.from(word, 'base64').toString());
      });
      await session.finish(action, Buffer.from(JSON.stringify(request)).toString('base64')).catch((error) => {
        throw new Error(`${client} ${action} ${error.message}\n${programs[client].takeLog()}`);
      });
      return reply;
    },
    stop: () => Promise.all(Object.values(programs).map((program) => program.stop())),
  };
}
