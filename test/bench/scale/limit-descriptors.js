// Loaded before a service, to give a broker fewer descriptors than the machine would.
import { execFileSync } from 'node:child_process';

if (process.argv.some((argument) => argument.includes('broker.id=')))
  execFileSync('prlimit', [`--pid=${process.pid}`, `--nofile=${process.env.BENCH_DESCRIPTORS}`]);
