import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, launch, temporaryDirectory } from '../support/commands.ts';
import { Network } from './runner/cluster/network.ts';

/** Passes on each line that the test sends it, as code to run. It says when it has seen new rules. */
const CLIENT = `
  const [controlPort, port] = process.argv.slice(1);
  const control = net.connect(controlPort, '127.0.0.1');
  const say = (text) => console.log(String(text));
  const dial = () => net.connect(port, '127.0.0.1').on('data', say).on('end', () => say('end'));
  let socket, seen = fs.readFileSync(process.env.CHAOS_RULES, 'utf8');
  fs.watch(path.dirname(process.env.CHAOS_RULES), () => {
    const rules = fs.readFileSync(process.env.CHAOS_RULES, 'utf8');
    if (rules !== seen) setImmediate(() => control.write(seen = rules));
  });
  readline.createInterface(control).on('line', (line) => { eval(line); setImmediate(() => control.write('done')); });
`;

async function listen() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return {
    port: server.address().port,
    accept: async () => (await once(server, 'connection'))[0].on('error', () => {}),
    server,
  };
}

test('a cut holds data, closes and new connections in its direction, and delivers them when mended', async () => {
  const [controls, peers] = [await listen(), await listen()];
  const network = new Network(temporaryDirectory());
  network.add('peer', [peers.port]);
  const env = { ...process.env, ...network.add('client', []) };
  const { output } = launch(process.execPath, ['-e', CLIENT, controls.port, peers.port], { env });
  const control = await controls.accept();
  const order = (code: string) => control.write(`${code}\n`) && once(control, 'data');
  async function cut(from: string, to: string) {
    const mend = network.cut([{ from, to, drops: 'packets' }]);
    await once(control, 'data');
    return () => {
      mend();
      return once(control, 'data');
    };
  }
  const [peer] = await Promise.all([peers.accept(), order('socket = dial()')]);
  let received = '';
  peer.on('data', (text) => (received += text)).on('end', () => (received += ' end'));

  const mendReplies = await cut('peer', 'client');
  peer.write('reply');
  await order('socket.write("first")');
  await eventually(() => expect(received).toBe('first'));
  await order('');
  expect(output.stdout).toBe('');
  await mendReplies();
  await eventually(() => expect(output.stdout).toBe('reply\n'));

  const mendRequests = await cut('client', 'peer');
  let connections = 0;
  peers.server.on('connection', (socket) => socket.on('error', () => {}) && connections++);
  await order('socket.write(" late"); socket.destroy(); dial()');
  await order('');
  expect({ received, connections }).toEqual({ received: 'first', connections: 0 });
  await mendRequests();
  await eventually(() =>
    expect({ received, connections }).toEqual({ received: 'first late end', connections: 1 }),
  );
  expect(output.stderr).toBe('');
});
