const text = { type: 'string' };
const texts = { type: 'object', additionalProperties: text };
const listOf = (items: object) => ({ type: 'array', items });
const record = (properties: object, ...required: string[]) => ({
  type: 'object',
  properties,
  required,
});

const SPECS = {
  PodMonitor: record(
    {
      selector: record({
        matchLabels: texts,
        matchExpressions: listOf(record({ key: text, operator: text, values: listOf(text) })),
      }),
      podMetricsEndpoints: listOf(
        record({
          port: text,
          path: text,
          interval: text,
          relabelings: listOf(
            record({
              action: text,
              sourceLabels: listOf(text),
              targetLabel: text,
              replacement: text,
            }),
          ),
        }),
      ),
    },
    'selector',
  ),
  PrometheusRule: record({
    groups: listOf(
      record(
        {
          name: text,
          interval: text,
          rules: listOf(
            record(
              {
                alert: text,
                record: text,
                expr: text,
                for: text,
                labels: texts,
                annotations: texts,
              },
              'expr',
            ),
          ),
        },
        'name',
      ),
    ),
  }),
};

/** The part of two Prometheus Operator resources that the chart uses. Any other field is refused. */
export const OPERATOR_CRDS = Object.entries(SPECS).map(([kind, spec]) => {
  const plural = `${kind.toLowerCase()}s`;
  return {
    metadata: { name: `${plural}.monitoring.coreos.com` },
    spec: {
      group: 'monitoring.coreos.com',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [
        { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: record({ spec }) } },
      ],
    },
  };
});
