import type { NewTopic } from '@highwater/client';

export interface StartOptions {
  brokers?: number;
  port: number;
  dir: string;
  metadata?: string;
  topic?: NewTopic[];
  restart: boolean;
  singleProcess?: boolean;
  override?: string[];
}
