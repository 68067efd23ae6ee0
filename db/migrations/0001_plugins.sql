CREATE TABLE "runchart"."plugins" (
	"name" text PRIMARY KEY NOT NULL,
	"migrations" integer NOT NULL,
	"tables" text[] NOT NULL
);
--> statement-breakpoint
-- The first migration created the catalogue's tables. From here on they belong to their plugins, which migrate them.
INSERT INTO "runchart"."plugins" ("name", "migrations", "tables") VALUES
	('code', 0, '{code_indexes,code_files}'),
	('meetings', 0, '{meetings,meeting_segments,meeting_turns,meeting_speakers,meeting_notes,meeting_action_items,meeting_decisions,voice_profiles}'),
	('orchestration', 0, '{orchestrations}'),
	('review', 0, '{findings,sent_reviews}'),
	('skills', 0, '{skills}'),
	('tickets', 0, '{tickets}');
