// Loaded into a service with `node --import`. It makes the service's outgoing connections act as TCP
// does when packets are dropped: nothing is refused, nothing arrives, not even a close, and what was
// sent arrives late when the link is back. The rules are in the file that CHAOS_RULES names.
import { readFileSync, watch } from 'node:fs';
import { Socket } from 'node:net';
import { dirname } from 'node:path';

const RULES_PATH = process.env.CHAOS_RULES;
const { connect, push, destroy, _write, _final } = Socket.prototype;

/** One direction of traffic, by the peer's port. */
class Direction {
  #dropped = new Set();
  #held = [];

  drops(port) {
    return this.#dropped.has(port);
  }

  pass(port, action) {
    if (this.drops(port)) this.#held.push([port, action]);
    else return action();
  }

  drop(ports) {
    this.#dropped = new Set(ports);
    for (const [port, action] of this.#held.splice(0)) this.pass(port, action);
  }
}

const sending = new Direction();
const receiving = new Direction();

function loadRules() {
  const rules = JSON.parse(readFileSync(RULES_PATH, 'utf8'));
  sending.drop(rules.sending);
  receiving.drop(rules.receiving);
}
watch(dirname(RULES_PATH), loadRules).unref();
loadRules();

Socket.prototype.connect = function (...args) {
  const [target] = args.flat();
  const port = Number(target?.port ?? target);
  intercept(this, port);
  this.connecting = true;
  // A handshake needs both directions.
  sending.pass(port, () => receiving.pass(port, () => this.destroyed || connect.apply(this, args)));
  return this;
};

function intercept(socket, port) {
  /** Carries on for a socket that was closed while cut off, as the kernel would. */
  let orphan;
  const hold = (bytes) =>
    sending.pass(port, () => {
      if (orphan) orphan.write(bytes);
      else if (!socket.destroyed)
        _write.call(socket, bytes, 'buffer', (error) => error && socket.destroy(error));
    });

  socket._write = (chunk, encoding, done) => socket._writev([{ chunk, encoding }], done);
  socket._writev = (parts, done) => {
    if (socket.connecting || !sending.drops(port)) return Socket.prototype._writev.call(socket, parts, done);
    hold(Buffer.concat(parts.map(({ chunk, encoding }) => Buffer.from(chunk, encoding))));
    done();
  };
  socket._final = (done) => sending.pass(port, () => _final.call(socket, done));
  socket.push = (chunk) => receiving.pass(port, () => socket.destroyed || push.call(socket, chunk)) ?? true;

  socket.destroy = (error, done) => {
    if (error?.syscall) {
      receiving.pass(port, () => destroy.call(socket, error, done));
      return socket;
    }
    if (sending.drops(port) && socket._handle && !socket.connecting) {
      orphan = new Socket({ handle: socket._handle }).on('error', () => {});
      orphan.unref().resume();
      socket._handle = null;
      sending.pass(port, () => orphan.destroySoon());
    }
    return destroy.call(socket, error, done);
  };
}
