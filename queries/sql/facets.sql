-- How many records each writer has at each level and with each signature.
SELECT level, cluster, namespace, pod, component, host, array_to_string(signatures, ' ') AS signatures, sum(repeats) AS count
FROM logs
WHERE {condition}
GROUP BY 1, 2, 3, 4, 5, 6, 7
