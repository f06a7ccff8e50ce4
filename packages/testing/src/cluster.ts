import type { ConnectionOptions, Credentials, NewTopic } from '@highwater/client';

export interface ClusterOptions {
  /**
   * How many brokers to run, with ids from 1. Default: 3, or 1 with `singleProcess`, or as many as `dir` holds if
   * that is more.
   */
  brokers?: number;
  /**
   * Runs all the services in one child process, which starts sooner and takes less memory. `kill`, `restart`,
   * `freeze` and `thaw` then take only a cluster's sole broker, and act on that whole process.
   */
  singleProcess?: boolean;
  /** Broker 1's port. The others follow it. Default: free ports. */
  port?: number;
  /** How many controllers to run, named `controller-1` and so on. Default: 1. */
  controllers?: number;
  /** How many coordinators to run, named `coordinator-1` and so on. Default: 1. */
  coordinators?: number;
  /** Topics that are created, unless they exist, before `startCluster` resolves. */
  topics?: readonly (string | NewTopic)[];
  /** Settings for every service, by Kafka's keys. */
  config?: Readonly<Record<string, string | number | boolean>>;
  /** The metadata store, such as `redis://127.0.0.1:6379`. Default: the embedded store, in `dir`. */
  metadataUrl?: string;
  /** Where the data goes, and stays after `stop`. Default: a temporary folder, which `stop` removes. */
  dir?: string;
  /** Makes every client log in, and makes this user the super user. */
  auth?: Credentials;
  /** Puts TLS on every port. The certificate must be for 127.0.0.1. */
  tls?: ClusterTls;
}

/** Paths of PEM files. */
export interface ClusterTls {
  certificateFile: string;
  keyFile: string;
  /** The authority that signed the certificate. Default: the certificate itself is trusted. */
  caFile?: string;
}

/** A broker's id, or a service's name. */
export type ServiceId = number | `broker-${number}` | `controller-${number}` | `coordinator-${number}`;

export type KillSignal = 'SIGKILL' | 'SIGTERM' | 'SIGINT';

/** A cluster of real processes. A service that dies stays down until `restart`. */
export interface Cluster extends AsyncDisposable {
  /** Broker 1's URL: `http://127.0.0.1:port`, or `https` with TLS. */
  readonly url: string;
  /** Every broker's URL, in order of id. A broker keeps its address through restarts. */
  readonly urls: readonly string[];
  /** Every broker as `host:port`, with commas between them. */
  readonly bootstrap: string;
  /** A client's options: `bootstrap`, with the super user's `auth` and with `tls` if the cluster has them. */
  readonly connection: ConnectionOptions;
  readonly dir: string;

  urlOf(brokerId: number): string;
  logDirOf(brokerId: number): string;
  /** The service's process id, or undefined while it is down. */
  pidOf(id: ServiceId): number | undefined;
  /** The service's latest lines of output, through all its restarts. */
  logOf(id: ServiceId): string[];
  /** Waits for a running controller to be the active one, and names it. */
  activeController(): Promise<`controller-${number}`>;
  activeCoordinator(): Promise<`coordinator-${number}`>;

  /** Resolves once the service has exited. The default is SIGKILL; the other signals stop it gracefully. */
  kill(id: ServiceId, signal?: KillSignal): Promise<void>;
  /** Stops the service gracefully if it is running, starts it, and resolves once it serves. */
  restart(id: ServiceId): Promise<void>;
  /**
   * Suspends the process. Use Redis with this, since a frozen process can block the embedded store for the others.
   */
  freeze(id: ServiceId): void;
  thaw(id: ServiceId): void;

  /** Ends every process. Calling this again is harmless. */
  stop(): Promise<void>;
}
