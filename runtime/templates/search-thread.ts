// The thread on which `Searcher` makes one long search.
import { parentPort, workerData } from 'node:worker_threads';
import { findingsOf, type SearchTask } from '../../machines/check/findings.ts';

parentPort?.postMessage(findingsOf(workerData as SearchTask));
