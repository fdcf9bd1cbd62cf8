-- Records in each interval, for each key.
WITH counts AS (
    SELECT key, date_bin(CAST($every AS INTERVAL), ts) AS start, sum(repeats) AS n
    FROM (SELECT {key} AS key, ts, repeats FROM logs WHERE {condition})
    GROUP BY 1, 2
), ranked AS (
    SELECT *, dense_rank() OVER (ORDER BY total DESC, key) AS place
    FROM (SELECT *, sum(n) OVER (PARTITION BY key) AS total FROM counts)
), gaps AS (
    -- Each count brings the empty intervals that follow it, and the first also those before it.
    SELECT place, key, start, n,
           CASE WHEN lag(start) OVER w IS NULL THEN CAST($start AS TIMESTAMPTZ) ELSE start END AS fill_from,
           coalesce(lead(start) OVER w, CAST($end AS TIMESTAMPTZ)) AS fill_to
    FROM ranked
    WHERE {top}
    WINDOW w AS (PARTITION BY place ORDER BY start)
), filled AS (
    SELECT place, key, tick, CASE WHEN tick = start THEN n ELSE 0 END AS count
    FROM (SELECT *, unnest(range(fill_from, fill_to, CAST($every AS INTERVAL))) AS tick FROM gaps)
)
SELECT tick AS start, {shown_key}count, count * 3600.0 / $seconds AS per_hour
FROM filled
ORDER BY place, tick
