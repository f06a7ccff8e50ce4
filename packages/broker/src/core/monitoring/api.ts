export type MonitoringApi = object;
