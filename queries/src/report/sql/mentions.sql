-- The text in which a report looks for the names of pods, nodes and objects. It adds a condition on the templates.
SELECT template_id, level, signatures, repeats, message, fields
FROM logs
