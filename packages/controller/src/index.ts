import type { ControllerConfig } from '@highwater/config';
import type { Environment, RunningService } from '@highwater/service';
import { Controller } from './core/controller.ts';

export async function startController(
  config: ControllerConfig,
  environment: Environment,
): Promise<RunningService> {
  const controller = new Controller(config, environment);
  await controller.start();
  return controller;
}
