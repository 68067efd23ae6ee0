CREATE TABLE "runchart"."run_inputs" (
	"term" uuid NOT NULL,
	"workspace" text NOT NULL,
	"run_id" uuid NOT NULL,
	CONSTRAINT "run_inputs_term_workspace_run_id_pk" PRIMARY KEY("term","workspace","run_id")
);
--> statement-breakpoint
-- PostgreSQL cannot decode the escapes of NUL and of lone surrogates, so these are hashed as they are written.
CREATE FUNCTION "runchart"."input_terms"(input text) RETURNS SETOF uuid LANGUAGE sql IMMUTABLE AS $$
	SELECT DISTINCT left(encode(sha256(convert_to(json_build_array(key, value #>> '{}')::text, 'UTF8')), 'hex'), 32)::uuid
	FROM json_each(replace(replace(replace(input, E'\\\\', E'\\u005c'), E'\\u0000', E'\\\\u0000'), E'\\ud', E'\\\\ud')::json)
	WHERE json_typeof(value) IN ('string', 'number', 'boolean')
$$;
--> statement-breakpoint
INSERT INTO "runchart"."run_inputs" ("term", "workspace", "run_id")
SELECT "runchart"."input_terms"("input"), "workspace", "id" FROM "runchart"."runs";
