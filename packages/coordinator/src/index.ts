import type { CoordinatorConfig } from '@highwater/config';
import type { Environment, RunningService } from '@highwater/service';
import { Coordinator } from './core/coordinator.ts';

export async function startCoordinator(
  config: CoordinatorConfig,
  environment: Environment,
): Promise<RunningService> {
  const coordinator = new Coordinator(config, environment);
  await coordinator.start();
  return coordinator;
}
