import type { VNode } from 'preact';
import { describeTopic } from '../api/endpoints.ts';
import { count, plural } from '../format.ts';
import { byTrouble, causeOf, countTroubles, troubleOf } from '../health/status.ts';
import { useCluster } from '../shell/cluster.tsx';
import { SLOW_POLL_MS, usePolled } from '../state/polled.ts';
import { href } from '../state/route.ts';
import { Icon } from '../ui/icon.tsx';

/** How many topics of each finding get their cause shown. Each topic costs a request to every broker. */
const EXPLAINED_TOPICS = 3;

const VERDICTS = {
  checking: ['Checking the cluster…', 'Waiting for the broker to answer.'],
  unknown: ["The cluster's health is not known", 'This broker gives no current description of it.'],
  limited: ['Nothing that you may see is wrong', 'Your rights cover only part of the cluster.'],
  healthy: ['The cluster is healthy', 'Every broker is up, and every partition that you may see is in sync.'],
} as const;

/** Shows whether the cluster is healthy and, if it is not, what is wrong and why. */
export function Verdict(): VNode {
  const { health, findings } = useCluster();
  const [title, text] =
    health.kind === 'troubled'
      ? [
          `The cluster is ${health.label.toLowerCase()}`,
          health.tone === 'bad' ? 'Some requests fail or wait.' : 'It serves, with less to spare.',
        ]
      : VERDICTS[health.kind];
  return (
    <section class={`card verdict ${health.tone ?? ''}`} aria-label="Health">
      <header aria-live="polite">
        <Icon name={health.tone ?? 'overview'} />
        <div>
          <h2>{title}</h2>
          <p class="muted">{text}</p>
        </div>
      </header>
      {health.kind === 'troubled' &&
        findings.map(({ id, tone, title, text, topics = [] }) => (
          <article key={id} class={tone}>
            <Icon name={tone} />
            <div>
              <h3>{title}</h3>
              <p class="muted">{text}</p>
              <ul>
                {topics.slice(0, EXPLAINED_TOPICS).map((topic) => (
                  <Cause key={topic} topic={topic} />
                ))}
                {topics.length > EXPLAINED_TOPICS && (
                  <li>
                    <a href={href('topics')}>and {plural(topics.length - EXPLAINED_TOPICS, 'more topic')}</a>
                  </li>
                )}
              </ul>
            </div>
          </article>
        ))}
    </section>
  );
}

function Cause({ topic }: { topic: string }): VNode {
  const { data } = usePolled(
    async (signal) => {
      const troubled = (await describeTopic(topic, signal)).partitions.filter(troubleOf);
      const [worst] = troubled.sort((a, b) => byTrouble(countTroubles([a]), countTroubles([b])));
      const others = troubled.length > 1 ? ` (one of ${count(troubled.length)})` : '';
      return worst && `Partition ${worst.partition}${others}. ${causeOf(worst)}`;
    },
    { everyMs: SLOW_POLL_MS },
  );
  return (
    <li>
      <a href={href('topics', topic)}>{topic}</a> {data}
    </li>
  );
}
