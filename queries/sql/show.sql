-- The records that match, from all sources, in time order.
SELECT {columns}
FROM logs
WHERE {condition}
ORDER BY {order}
