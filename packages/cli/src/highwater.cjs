#!/usr/bin/env node
// Node.js sizes its thread pool before an ES module runs, so this one step is CommonJS. A broker limits each kind
// of slow work to a share of these threads, which leaves one free for the write-ahead log's sync.
if (process.argv[2] === 'broker') process.env.UV_THREADPOOL_SIZE ??= '32';
import('./highwater.js');
