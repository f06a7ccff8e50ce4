import { keyOf } from '@highwater/client/internal';
import type { MoveDescription, PlannedMove } from '@highwater/protocol';
import table from 'text-table';
import { counted, formatBytes } from '../units.ts';

export function planTable(moves: readonly PlannedMove[]): string[] {
  const rows = moves.map((move) => [keyOf(move), move.from.join(), move.to.join()]);
  const copies = moves.reduce((sum, { from, to }) => sum + to.filter((id) => !from.includes(id)).length, 0);
  return [
    table([['PARTITION', 'FROM', 'TO'], ...rows]),
    `${counted(moves.length, 'partition')}, with ${counted(copies, 'replica')} to copy.`,
  ];
}

export function movesTable(moves: readonly MoveDescription[]): string[] {
  const rows = moves.map((move) => {
    const { copiedBytes, totalBytes, throttleBytesPerSecond: throttle } = move;
    return [
      keyOf(move),
      move.original.join(),
      move.target.join(),
      totalBytes === null ? '-' : `${formatBytes(copiedBytes ?? 0)} of ${formatBytes(totalBytes)}`,
      throttle === null ? "brokers'" : `${formatBytes(throttle)}/s`,
      move.blocked ? `blocked: ${move.blocked}` : move.phase,
    ];
  });
  return [table([['PARTITION', 'FROM', 'TO', 'COPIED', 'THROTTLE', 'STATE'], ...rows])];
}
