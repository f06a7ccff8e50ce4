// The yardstick for writes of one record: a Fastify route that parses the body and does nothing with it.
import Fastify from 'fastify';

const app = Fastify();
app.post('/v1/topics/:topic/records', async (request) => ({ count: request.body.records.length }));
process.send(await app.listen({ host: '127.0.0.1', port: 0 }));
process.on('disconnect', () => process.exit());
