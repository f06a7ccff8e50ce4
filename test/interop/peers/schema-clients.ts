import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build, cached } from './cache.ts';

const NODE_PACKAGES = {
  // Later ones need Node 22.
  '@kafkajs/confluent-schema-registry': '3.9.0',
  '@confluentinc/schemaregistry': '1.10.1',
};

/** A folder whose `node_modules` has the registry's clients. They are too heavy for the workspace. */
export const installNodeSchemaClients = () =>
  cached('schema-clients', NODE_PACKAGES, async (partial) => {
    await writeFile(join(partial, 'package.json'), JSON.stringify({ dependencies: NODE_PACKAGES }));
    await build('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], partial);
  });
