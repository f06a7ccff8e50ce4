import type { Command } from 'commander';

export function addMoveCommands(_program: Command): void {}
