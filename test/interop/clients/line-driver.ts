import { type Driver, GroupMember } from './driver.ts';
import { lineProgram } from './line-program.ts';

/**
 * Drives a line program that is given the bootstrap list.
 *
 *   in:  create TOPIC PARTITIONS | producer CODEC | send TOPIC KEY VALUE ORIGIN |
 *        member TOPIC GROUP PROTOCOL INSTANCE_ID | close
 *   out: done | failed MESSAGE | assigned PARTITION… | revoked PARTITION… |
 *        record PARTITION OFFSET KEY VALUE HEADERS
 */
export function lineDriver(program: string, args: string[]): Driver {
  const { open, takeLog, stop } = lineProgram(program, args);
  return {
    createTopic: (topic, partitions) => open().finish('create', topic, partitions),
    producer(topic, codec) {
      const { tell, finish } = open();
      tell('producer', codec);
      return { send: (key, value) => tell('send', topic, key, value, codec), close: () => finish('close') };
    },
    join({ topic, group, protocol = 'eager', instanceId = '-' }) {
      const member = new GroupMember();
      const { tell, finish } = open((words) => member.report(words));
      tell('member', topic, group, protocol, instanceId);
      member.close = () => finish('close');
      return member;
    },
    takeLog,
    stop,
  };
}
