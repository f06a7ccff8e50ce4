import { parseEnv } from 'node:util';
import { parse, parseAllDocuments } from 'yaml';
import { textOf } from './deploy.ts';

const ROOT = 'deploy/kubernetes';

export const RESOURCES = parse(textOf(`${ROOT}/base/kustomization.yaml`)).resources.flatMap((file: string) =>
  parseAllDocuments(textOf(`${ROOT}/base/${file}`)).map((document) => document.toJS()),
);

export function workloadOf(name: string) {
  const { spec } = RESOURCES.find(({ kind, metadata }) => kind === 'StatefulSet' && metadata.name === name);
  return { spec, container: spec.template.spec.containers[0] };
}

/** The variables of a workload's first pod as a kubelet would set them, with each folder's settings over the last's. */
export function variablesOf(name: string, folders: string[]) {
  const { spec, container } = workloadOf(name);
  const ordinal = spec.ordinals?.start ?? 0;
  const fields = {
    'metadata.name': `${name}-${ordinal}`,
    'metadata.namespace': 'logs',
    "metadata.labels['apps.kubernetes.io/pod-index']": `${ordinal}`,
  };
  const variables = Object.assign(
    {},
    ...folders.map((folder) => parseEnv(textOf(`${ROOT}/${folder}/settings.env`))),
  );
  for (const { name, value, valueFrom } of container.env) {
    variables[name] =
      value?.replace(/\$\((\w+)\)/g, (whole, other) => variables[other] ?? whole) ??
      (valueFrom.fieldRef ? fields[valueFrom.fieldRef.fieldPath] : `the-${valueFrom.secretKeyRef.key}`);
  }
  return variables as Record<string, string>;
}
