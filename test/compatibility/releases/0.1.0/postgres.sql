--
-- PostgreSQL database dump
--

\restrict vccIsCnhlkcUEycNlK32gkhD7XrYlzdDom2Pdn1HZm7x4a2iEntHSf6HpUVWrnq

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

DROP INDEX IF EXISTS public.stocks_control_journal_by_time;
DROP INDEX IF EXISTS public.stocks_control_journal_by_key;
DROP INDEX IF EXISTS public.stocks_control_finding_by_status;
DROP INDEX IF EXISTS public.stocks_control_evidence_by_kind;
DROP INDEX IF EXISTS public.risk_control_journal_by_time;
DROP INDEX IF EXISTS public.risk_control_journal_by_key;
DROP INDEX IF EXISTS public.risk_control_finding_by_status;
DROP INDEX IF EXISTS public.risk_control_evidence_by_kind;
DROP INDEX IF EXISTS public.account_control_journal_by_time;
DROP INDEX IF EXISTS public.account_control_journal_by_key;
DROP INDEX IF EXISTS public.account_control_finding_by_status;
DROP INDEX IF EXISTS public.account_control_evidence_by_kind;
ALTER TABLE IF EXISTS ONLY public.stocks_source_epoch DROP CONSTRAINT IF EXISTS stocks_source_epoch_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks DROP CONSTRAINT IF EXISTS stocks_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_replica DROP CONSTRAINT IF EXISTS stocks_control_replica_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_outbox DROP CONSTRAINT IF EXISTS stocks_control_outbox_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_migration DROP CONSTRAINT IF EXISTS stocks_control_migration_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_latest DROP CONSTRAINT IF EXISTS stocks_control_latest_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_journal DROP CONSTRAINT IF EXISTS stocks_control_journal_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_first_start DROP CONSTRAINT IF EXISTS stocks_control_first_start_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_finding DROP CONSTRAINT IF EXISTS stocks_control_finding_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_evidence DROP CONSTRAINT IF EXISTS stocks_control_evidence_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_dead_letter DROP CONSTRAINT IF EXISTS stocks_control_dead_letter_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_cursor DROP CONSTRAINT IF EXISTS stocks_control_cursor_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_backlog DROP CONSTRAINT IF EXISTS stocks_control_backlog_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_source_epoch DROP CONSTRAINT IF EXISTS risk_source_epoch_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_controls DROP CONSTRAINT IF EXISTS risk_controls_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_replica DROP CONSTRAINT IF EXISTS risk_control_replica_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_outbox DROP CONSTRAINT IF EXISTS risk_control_outbox_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_migration DROP CONSTRAINT IF EXISTS risk_control_migration_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_latest DROP CONSTRAINT IF EXISTS risk_control_latest_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_journal DROP CONSTRAINT IF EXISTS risk_control_journal_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_first_start DROP CONSTRAINT IF EXISTS risk_control_first_start_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_finding DROP CONSTRAINT IF EXISTS risk_control_finding_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_evidence DROP CONSTRAINT IF EXISTS risk_control_evidence_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_dead_letter DROP CONSTRAINT IF EXISTS risk_control_dead_letter_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_cursor DROP CONSTRAINT IF EXISTS risk_control_cursor_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_backlog DROP CONSTRAINT IF EXISTS risk_control_backlog_pkey;
ALTER TABLE IF EXISTS ONLY public.accountusers DROP CONSTRAINT IF EXISTS accountusers_pkey;
ALTER TABLE IF EXISTS ONLY public.accounts DROP CONSTRAINT IF EXISTS accounts_pkey;
ALTER TABLE IF EXISTS ONLY public.account_source_epoch DROP CONSTRAINT IF EXISTS account_source_epoch_pkey;
ALTER TABLE IF EXISTS ONLY public.account_next_id DROP CONSTRAINT IF EXISTS account_next_id_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_replica DROP CONSTRAINT IF EXISTS account_control_replica_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_outbox DROP CONSTRAINT IF EXISTS account_control_outbox_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_migration DROP CONSTRAINT IF EXISTS account_control_migration_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_latest DROP CONSTRAINT IF EXISTS account_control_latest_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_journal DROP CONSTRAINT IF EXISTS account_control_journal_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_first_start DROP CONSTRAINT IF EXISTS account_control_first_start_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_finding DROP CONSTRAINT IF EXISTS account_control_finding_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_evidence DROP CONSTRAINT IF EXISTS account_control_evidence_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_dead_letter DROP CONSTRAINT IF EXISTS account_control_dead_letter_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_cursor DROP CONSTRAINT IF EXISTS account_control_cursor_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_backlog DROP CONSTRAINT IF EXISTS account_control_backlog_pkey;
DROP TABLE IF EXISTS public.stocks_source_epoch;
DROP TABLE IF EXISTS public.stocks_control_replica;
DROP TABLE IF EXISTS public.stocks_control_outbox;
DROP TABLE IF EXISTS public.stocks_control_migration;
DROP TABLE IF EXISTS public.stocks_control_latest;
DROP TABLE IF EXISTS public.stocks_control_journal;
DROP TABLE IF EXISTS public.stocks_control_first_start;
DROP TABLE IF EXISTS public.stocks_control_finding;
DROP TABLE IF EXISTS public.stocks_control_evidence;
DROP TABLE IF EXISTS public.stocks_control_dead_letter;
DROP TABLE IF EXISTS public.stocks_control_cursor;
DROP TABLE IF EXISTS public.stocks_control_backlog;
DROP TABLE IF EXISTS public.stocks;
DROP TABLE IF EXISTS public.risk_source_epoch;
DROP TABLE IF EXISTS public.risk_controls;
DROP TABLE IF EXISTS public.risk_control_replica;
DROP TABLE IF EXISTS public.risk_control_outbox;
DROP TABLE IF EXISTS public.risk_control_migration;
DROP TABLE IF EXISTS public.risk_control_latest;
DROP TABLE IF EXISTS public.risk_control_journal;
DROP TABLE IF EXISTS public.risk_control_first_start;
DROP TABLE IF EXISTS public.risk_control_finding;
DROP TABLE IF EXISTS public.risk_control_evidence;
DROP TABLE IF EXISTS public.risk_control_dead_letter;
DROP TABLE IF EXISTS public.risk_control_cursor;
DROP TABLE IF EXISTS public.risk_control_backlog;
DROP TABLE IF EXISTS public.accountusers;
DROP TABLE IF EXISTS public.accounts;
DROP TABLE IF EXISTS public.account_source_epoch;
DROP TABLE IF EXISTS public.account_next_id;
DROP TABLE IF EXISTS public.account_control_replica;
DROP TABLE IF EXISTS public.account_control_outbox;
DROP TABLE IF EXISTS public.account_control_migration;
DROP TABLE IF EXISTS public.account_control_latest;
DROP TABLE IF EXISTS public.account_control_journal;
DROP TABLE IF EXISTS public.account_control_first_start;
DROP TABLE IF EXISTS public.account_control_finding;
DROP TABLE IF EXISTS public.account_control_evidence;
DROP TABLE IF EXISTS public.account_control_dead_letter;
DROP TABLE IF EXISTS public.account_control_cursor;
DROP TABLE IF EXISTS public.account_control_backlog;
SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: account_control_backlog; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_backlog (
    singleton smallint NOT NULL,
    published bigint NOT NULL,
    CONSTRAINT account_control_backlog_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.account_control_backlog OWNER TO controlfeed;

--
-- Name: account_control_cursor; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_cursor (
    store text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    changed_at timestamp with time zone NOT NULL
);


ALTER TABLE public.account_control_cursor OWNER TO controlfeed;

--
-- Name: account_control_dead_letter; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_dead_letter (
    version bigint NOT NULL,
    reason text NOT NULL,
    op text,
    record_key text,
    record text,
    actor text,
    written_at timestamp with time zone NOT NULL
);


ALTER TABLE public.account_control_dead_letter OWNER TO controlfeed;

--
-- Name: account_control_evidence; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_evidence (
    number bigint NOT NULL,
    kind text NOT NULL,
    content text NOT NULL,
    hash text NOT NULL
);


ALTER TABLE public.account_control_evidence OWNER TO controlfeed;

--
-- Name: account_control_finding; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_finding (
    id text NOT NULL COLLATE pg_catalog."C",
    store text NOT NULL COLLATE pg_catalog."C",
    class text NOT NULL,
    status text NOT NULL,
    state text NOT NULL
);


ALTER TABLE public.account_control_finding OWNER TO controlfeed;

--
-- Name: account_control_first_start; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_first_start (
    singleton smallint NOT NULL,
    adopted_through text,
    finished boolean NOT NULL,
    CONSTRAINT account_control_first_start_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.account_control_first_start OWNER TO controlfeed;

--
-- Name: account_control_journal; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_journal (
    version bigint NOT NULL,
    epoch bigint NOT NULL,
    op text NOT NULL,
    record_key text NOT NULL COLLATE pg_catalog."C",
    record text,
    digest text NOT NULL,
    hash text NOT NULL,
    actor text NOT NULL,
    written_at timestamp with time zone NOT NULL
);


ALTER TABLE public.account_control_journal OWNER TO controlfeed;

--
-- Name: account_control_latest; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_latest (
    record_key text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    op text NOT NULL,
    record text,
    digest text NOT NULL
);


ALTER TABLE public.account_control_latest OWNER TO controlfeed;

--
-- Name: account_control_migration; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_migration (
    track character varying(32) NOT NULL,
    step integer NOT NULL,
    oldest_code integer NOT NULL
);


ALTER TABLE public.account_control_migration OWNER TO controlfeed;

--
-- Name: account_control_outbox; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_outbox (
    id bigint NOT NULL,
    op text,
    record_key text,
    record text,
    actor text DEFAULT CURRENT_USER,
    written_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    expected_hash text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');


ALTER TABLE public.account_control_outbox OWNER TO controlfeed;

--
-- Name: account_control_outbox_id_seq; Type: SEQUENCE; Schema: public; Owner: controlfeed
--

ALTER TABLE public.account_control_outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.account_control_outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: account_control_replica; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_replica (
    id text NOT NULL COLLATE pg_catalog."C",
    report text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    quarantine text,
    quarantined_at timestamp with time zone
);


ALTER TABLE public.account_control_replica OWNER TO controlfeed;

--
-- Name: account_next_id; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_next_id (
    singleton smallint NOT NULL,
    next_id bigint NOT NULL
);


ALTER TABLE public.account_next_id OWNER TO controlfeed;

--
-- Name: account_source_epoch; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_source_epoch (
    singleton smallint NOT NULL,
    epoch bigint NOT NULL,
    version bigint NOT NULL,
    hash text NOT NULL,
    epoch_start bigint NOT NULL,
    origin text NOT NULL,
    CONSTRAINT account_source_epoch_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.account_source_epoch OWNER TO controlfeed;

--
-- Name: accounts; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.accounts (
    id bigint NOT NULL,
    displayname character varying(512) NOT NULL
);


ALTER TABLE public.accounts OWNER TO controlfeed;

--
-- Name: accountusers; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.accountusers (
    accountid bigint NOT NULL,
    username character varying(255) NOT NULL COLLATE pg_catalog."C"
);


ALTER TABLE public.accountusers OWNER TO controlfeed;

--
-- Name: risk_control_backlog; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_backlog (
    singleton smallint NOT NULL,
    published bigint NOT NULL,
    CONSTRAINT risk_control_backlog_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.risk_control_backlog OWNER TO controlfeed;

--
-- Name: risk_control_cursor; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_cursor (
    store text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    changed_at timestamp with time zone NOT NULL
);


ALTER TABLE public.risk_control_cursor OWNER TO controlfeed;

--
-- Name: risk_control_dead_letter; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_dead_letter (
    version bigint NOT NULL,
    reason text NOT NULL,
    op text,
    record_key text,
    record text,
    actor text,
    written_at timestamp with time zone NOT NULL
);


ALTER TABLE public.risk_control_dead_letter OWNER TO controlfeed;

--
-- Name: risk_control_evidence; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_evidence (
    number bigint NOT NULL,
    kind text NOT NULL,
    content text NOT NULL,
    hash text NOT NULL
);


ALTER TABLE public.risk_control_evidence OWNER TO controlfeed;

--
-- Name: risk_control_finding; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_finding (
    id text NOT NULL COLLATE pg_catalog."C",
    store text NOT NULL COLLATE pg_catalog."C",
    class text NOT NULL,
    status text NOT NULL,
    state text NOT NULL
);


ALTER TABLE public.risk_control_finding OWNER TO controlfeed;

--
-- Name: risk_control_first_start; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_first_start (
    singleton smallint NOT NULL,
    adopted_through text,
    finished boolean NOT NULL,
    CONSTRAINT risk_control_first_start_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.risk_control_first_start OWNER TO controlfeed;

--
-- Name: risk_control_journal; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_journal (
    version bigint NOT NULL,
    epoch bigint NOT NULL,
    op text NOT NULL,
    record_key text NOT NULL COLLATE pg_catalog."C",
    record text,
    digest text NOT NULL,
    hash text NOT NULL,
    actor text NOT NULL,
    written_at timestamp with time zone NOT NULL
);


ALTER TABLE public.risk_control_journal OWNER TO controlfeed;

--
-- Name: risk_control_latest; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_latest (
    record_key text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    op text NOT NULL,
    record text,
    digest text NOT NULL
);


ALTER TABLE public.risk_control_latest OWNER TO controlfeed;

--
-- Name: risk_control_migration; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_migration (
    track character varying(32) NOT NULL,
    step integer NOT NULL,
    oldest_code integer NOT NULL
);


ALTER TABLE public.risk_control_migration OWNER TO controlfeed;

--
-- Name: risk_control_outbox; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_outbox (
    id bigint NOT NULL,
    op text,
    record_key text,
    record text,
    actor text DEFAULT CURRENT_USER,
    written_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    expected_hash text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');


ALTER TABLE public.risk_control_outbox OWNER TO controlfeed;

--
-- Name: risk_control_outbox_id_seq; Type: SEQUENCE; Schema: public; Owner: controlfeed
--

ALTER TABLE public.risk_control_outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.risk_control_outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: risk_control_replica; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_replica (
    id text NOT NULL COLLATE pg_catalog."C",
    report text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    quarantine text,
    quarantined_at timestamp with time zone
);


ALTER TABLE public.risk_control_replica OWNER TO controlfeed;

--
-- Name: risk_controls; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_controls (
    control_key text NOT NULL COLLATE pg_catalog."C",
    account_id bigint,
    ticker text,
    enabled boolean NOT NULL,
    halted boolean
);


ALTER TABLE public.risk_controls OWNER TO controlfeed;

--
-- Name: risk_source_epoch; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_source_epoch (
    singleton smallint NOT NULL,
    epoch bigint NOT NULL,
    version bigint NOT NULL,
    hash text NOT NULL,
    epoch_start bigint NOT NULL,
    origin text NOT NULL,
    CONSTRAINT risk_source_epoch_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.risk_source_epoch OWNER TO controlfeed;

--
-- Name: stocks; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks (
    ticker character varying(32) NOT NULL COLLATE pg_catalog."C",
    company_name character varying(512) NOT NULL
);


ALTER TABLE public.stocks OWNER TO controlfeed;

--
-- Name: stocks_control_backlog; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_backlog (
    singleton smallint NOT NULL,
    published bigint NOT NULL,
    CONSTRAINT stocks_control_backlog_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.stocks_control_backlog OWNER TO controlfeed;

--
-- Name: stocks_control_cursor; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_cursor (
    store text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    changed_at timestamp with time zone NOT NULL
);


ALTER TABLE public.stocks_control_cursor OWNER TO controlfeed;

--
-- Name: stocks_control_dead_letter; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_dead_letter (
    version bigint NOT NULL,
    reason text NOT NULL,
    op text,
    record_key text,
    record text,
    actor text,
    written_at timestamp with time zone NOT NULL
);


ALTER TABLE public.stocks_control_dead_letter OWNER TO controlfeed;

--
-- Name: stocks_control_evidence; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_evidence (
    number bigint NOT NULL,
    kind text NOT NULL,
    content text NOT NULL,
    hash text NOT NULL
);


ALTER TABLE public.stocks_control_evidence OWNER TO controlfeed;

--
-- Name: stocks_control_finding; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_finding (
    id text NOT NULL COLLATE pg_catalog."C",
    store text NOT NULL COLLATE pg_catalog."C",
    class text NOT NULL,
    status text NOT NULL,
    state text NOT NULL
);


ALTER TABLE public.stocks_control_finding OWNER TO controlfeed;

--
-- Name: stocks_control_first_start; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_first_start (
    singleton smallint NOT NULL,
    adopted_through text,
    finished boolean NOT NULL,
    CONSTRAINT stocks_control_first_start_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.stocks_control_first_start OWNER TO controlfeed;

--
-- Name: stocks_control_journal; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_journal (
    version bigint NOT NULL,
    epoch bigint NOT NULL,
    op text NOT NULL,
    record_key text NOT NULL COLLATE pg_catalog."C",
    record text,
    digest text NOT NULL,
    hash text NOT NULL,
    actor text NOT NULL,
    written_at timestamp with time zone NOT NULL
);


ALTER TABLE public.stocks_control_journal OWNER TO controlfeed;

--
-- Name: stocks_control_latest; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_latest (
    record_key text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    op text NOT NULL,
    record text,
    digest text NOT NULL
);


ALTER TABLE public.stocks_control_latest OWNER TO controlfeed;

--
-- Name: stocks_control_migration; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_migration (
    track character varying(32) NOT NULL,
    step integer NOT NULL,
    oldest_code integer NOT NULL
);


ALTER TABLE public.stocks_control_migration OWNER TO controlfeed;

--
-- Name: stocks_control_outbox; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_outbox (
    id bigint NOT NULL,
    op text,
    record_key text,
    record text,
    actor text DEFAULT CURRENT_USER,
    written_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    expected_hash text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');


ALTER TABLE public.stocks_control_outbox OWNER TO controlfeed;

--
-- Name: stocks_control_outbox_id_seq; Type: SEQUENCE; Schema: public; Owner: controlfeed
--

ALTER TABLE public.stocks_control_outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.stocks_control_outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: stocks_control_replica; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_replica (
    id text NOT NULL COLLATE pg_catalog."C",
    report text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    quarantine text,
    quarantined_at timestamp with time zone
);


ALTER TABLE public.stocks_control_replica OWNER TO controlfeed;

--
-- Name: stocks_source_epoch; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_source_epoch (
    singleton smallint NOT NULL,
    epoch bigint NOT NULL,
    version bigint NOT NULL,
    hash text NOT NULL,
    epoch_start bigint NOT NULL,
    origin text NOT NULL,
    CONSTRAINT stocks_source_epoch_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.stocks_source_epoch OWNER TO controlfeed;

--
-- Data for Name: account_control_backlog; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_backlog (singleton, published) FROM stdin;
1	8
\.


--
-- Data for Name: account_control_cursor; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_cursor (store, state, changed_at) FROM stdin;
table	{"store":"table","revision":1,"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"sweep":{},"lagSeconds":0}	2026-12-25 17:31:56.735207+00
stream	{"store":"stream","revision":1,"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"sweep":{},"lagSeconds":0}	2026-12-25 17:31:56.778123+00
lake	{"store":"lake","revision":1,"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"sweep":{},"lagSeconds":0,"deltaVersion":1}	2026-12-25 17:31:56.863695+00
replica:gateway	{"store":"replica:gateway","revision":1,"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"sweep":{},"lagSeconds":0}	2026-12-25 17:31:56.926277+00
	{"succeededAt":"2026-12-25T17:31:56.936Z","uncovered":[]}	2026-12-25 17:31:56.938445+00
\.


--
-- Data for Name: account_control_dead_letter; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_dead_letter (version, reason, op, record_key, record, actor, written_at) FROM stdin;
\.


--
-- Data for Name: account_control_evidence; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_evidence (number, kind, content, hash) FROM stdin;
1	policy	{"actor":"anonymous","kind":"policy","maxAttempts":3,"number":1,"time":"2026-12-25T17:31:56.733Z"}	cf817ecba84315e72fd036a91b91b5854e77fb5081df6d36272cf70116a51f56
2	run	{"actor":"anonymous","findings":[],"from":{"epoch":1,"hash":"0000000000000000000000000000000000000000000000000000000000000000","version":0},"full":false,"keys":24,"kind":"run","number":2,"seal":"8edacdc3da20bf772708f7ee654364c89d1330f2c456db56a75b6368636cc913","store":"table","time":"2026-12-25T17:31:56.733Z","to":{"epoch":1,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360","version":8}}	deb97e202e48f6174cb687cecf84ddbf1550db487f86ddfa24f2a8a1706cf427
3	run	{"actor":"anonymous","deltaVersion":1,"findings":[],"from":{"epoch":1,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360","version":8},"full":false,"keys":16,"kind":"run","number":3,"seal":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","store":"lake","time":"2026-12-25T17:31:56.862Z","to":{"epoch":1,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360","version":8}}	05a4755b44cd1c7f3dbd8d5b85ae06b19869d0f66406928d0d536d97735bb336
\.


--
-- Data for Name: account_control_finding; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_finding (id, store, class, status, state) FROM stdin;
\.


--
-- Data for Name: account_control_first_start; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_first_start (singleton, adopted_through, finished) FROM stdin;
1	\N	t
\.


--
-- Data for Name: account_control_journal; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_journal (version, epoch, op, record_key, record, digest, hash, actor, written_at) FROM stdin;
1	1	put	10031	{"accountId":10031,"displayName":"Internal Trading Book"}	a91cbf752722da670ece2e180cbb4c15ce0d54726cb3368b79d010106911d007	325234cfb99f164f60354999e2ba751f8a457a3218169402a8726fd69d7187e0	seed	2026-12-25 17:31:52.118+00
2	1	put	11413	{"accountId":11413,"displayName":"Private Clients Fund TTXX"}	cce81927d55a7215adfd175ea91e5d9ed8044864045931abbd73f9811c5dc2f6	066f702d4127c7a4abd368edd7d29a66bf04ffe2452a258b2ddbaba46807f269	seed	2026-12-25 17:31:52.119+00
3	1	put	22214	{"accountId":22214,"displayName":"Test Account 20"}	25a4f4338de2cd326bf0e95cb9538257b81bff1ca133dfc8c41a27cc665fa6e7	211598e0344113c8891d1a0ed018aba215cf64b4747fade67020d8d753accaf8	seed	2026-12-25 17:31:52.119+00
4	1	put	42422	{"accountId":42422,"displayName":"Algo Execution Partners"}	d8a6632f62c95339f343a51e4d728b4e2358c0436874e6ff14d5f393b212b290	73e848f58d064eb8696f93c6f51f45122cfd9f08c24fcd8706a396c141ea3f32	seed	2026-12-25 17:31:52.119+00
5	1	put	44044	{"accountId":44044,"displayName":"Trading Account 1"}	11a0c543120fccf0b3ff43f848ee69f1b20bd0502310584d3a2a0ceac70f264a	8cd45373a7a8ad5f1a3486404fe9fd1975f8b784bf2563f19de1c1816f067f60	seed	2026-12-25 17:31:52.119+00
6	1	put	52355	{"accountId":52355,"displayName":"Big Corporate Fund"}	563db3455bea8994ad378cb6ce3ee413b053abebf81db9208cddc5c0b0dc1443	bd5effc14322e4ca17a251d4c6c541d45125db9bf95bc45924a7f9d7b246c05d	seed	2026-12-25 17:31:52.119+00
7	1	put	62654	{"accountId":62654,"displayName":"Hedge Fund TXY1"}	2d83cf8f364c37d44fb90211279de032ae4629edbbf5ce3cf265195ee3c89328	af86bde70ec9c917feee98d026e2a3db693d352985911b179db3388a41b0490b	seed	2026-12-25 17:31:52.119+00
8	1	put	65000	{"accountId":65000,"displayName":"Zoë & Co"}	fab96a8424b6a4b88d0da452be8418e3d25a6027186e6e26a9a55be822e508d5	f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360	anonymous	2026-12-25 17:31:52.896+00
\.


--
-- Data for Name: account_control_latest; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_latest (record_key, version, op, record, digest) FROM stdin;
10031	1	put	{"accountId":10031,"displayName":"Internal Trading Book"}	a91cbf752722da670ece2e180cbb4c15ce0d54726cb3368b79d010106911d007
11413	2	put	{"accountId":11413,"displayName":"Private Clients Fund TTXX"}	cce81927d55a7215adfd175ea91e5d9ed8044864045931abbd73f9811c5dc2f6
22214	3	put	{"accountId":22214,"displayName":"Test Account 20"}	25a4f4338de2cd326bf0e95cb9538257b81bff1ca133dfc8c41a27cc665fa6e7
42422	4	put	{"accountId":42422,"displayName":"Algo Execution Partners"}	d8a6632f62c95339f343a51e4d728b4e2358c0436874e6ff14d5f393b212b290
44044	5	put	{"accountId":44044,"displayName":"Trading Account 1"}	11a0c543120fccf0b3ff43f848ee69f1b20bd0502310584d3a2a0ceac70f264a
52355	6	put	{"accountId":52355,"displayName":"Big Corporate Fund"}	563db3455bea8994ad378cb6ce3ee413b053abebf81db9208cddc5c0b0dc1443
62654	7	put	{"accountId":62654,"displayName":"Hedge Fund TXY1"}	2d83cf8f364c37d44fb90211279de032ae4629edbbf5ce3cf265195ee3c89328
65000	8	put	{"accountId":65000,"displayName":"Zoë & Co"}	fab96a8424b6a4b88d0da452be8418e3d25a6027186e6e26a9a55be822e508d5
\.


--
-- Data for Name: account_control_migration; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_migration (track, step, oldest_code) FROM stdin;
table	1	0
table	2	0
engine	1	0
engine	2	2
\.


--
-- Data for Name: account_control_outbox; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_outbox (id, op, record_key, record, actor, written_at, expected_hash) FROM stdin;
\.


--
-- Data for Name: account_control_replica; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_replica (id, report, seen_at, quarantine, quarantined_at) FROM stdin;
lake-writer	{"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"state":"live","streaming":true,"quarantines":0,"lake":{"frontier":{"epoch":1,"version":7,"hash":"af86bde70ec9c917feee98d026e2a3db693d352985911b179db3388a41b0490b"},"deltaVersion":0,"lagSeconds":0.047023718999999804,"deadLetters":0}}	2026-12-25 17:31:53.019815+00	\N	\N
gateway	{"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"state":"live","streaming":true,"quarantines":0}	2026-12-25 17:31:53.527697+00	\N	\N
\.


--
-- Data for Name: account_next_id; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_next_id (singleton, next_id) FROM stdin;
1	65001
\.


--
-- Data for Name: account_source_epoch; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_source_epoch (singleton, epoch, version, hash, epoch_start, origin) FROM stdin;
1	1	8	f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360	1	ec0740fd-1b72-4978-8fb8-7630cbf707dc
\.


--
-- Data for Name: accounts; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.accounts (id, displayname) FROM stdin;
10031	Internal Trading Book
11413	Private Clients Fund TTXX
22214	Test Account 20
42422	Algo Execution Partners
44044	Trading Account 1
52355	Big Corporate Fund
62654	Hedge Fund TXY1
65000	Zoë & Co
\.


--
-- Data for Name: accountusers; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.accountusers (accountid, username) FROM stdin;
10031	sample-user-1
22214	sample-user-1
22214	sample-user-2
44044	sample-user-3
\.


--
-- Data for Name: risk_control_backlog; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_backlog (singleton, published) FROM stdin;
1	1
\.


--
-- Data for Name: risk_control_cursor; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_cursor (store, state, changed_at) FROM stdin;
table	{"store":"table","revision":1,"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"sweep":{},"lagSeconds":0}	2026-12-25 17:31:57.329017+00
stream	{"store":"stream","revision":1,"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"sweep":{},"lagSeconds":0}	2026-12-25 17:31:57.348625+00
lake	{"store":"lake","revision":1,"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"sweep":{},"lagSeconds":0,"deltaVersion":1}	2026-12-25 17:31:57.374665+00
replica:gateway	{"store":"replica:gateway","revision":1,"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"sweep":{},"lagSeconds":0}	2026-12-25 17:31:57.402787+00
	{"succeededAt":"2026-12-25T17:31:57.410Z","uncovered":[]}	2026-12-25 17:31:57.411798+00
\.


--
-- Data for Name: risk_control_dead_letter; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_dead_letter (version, reason, op, record_key, record, actor, written_at) FROM stdin;
\.


--
-- Data for Name: risk_control_evidence; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_evidence (number, kind, content, hash) FROM stdin;
1	policy	{"actor":"anonymous","kind":"policy","maxAttempts":3,"number":1,"time":"2026-12-25T17:31:57.327Z"}	c55e492094bf9b3643cfd08a73317f26b1077a6bfc8180ac0b81d4d75ee83a8f
2	run	{"actor":"anonymous","findings":[],"from":{"epoch":1,"hash":"0000000000000000000000000000000000000000000000000000000000000000","version":0},"full":false,"keys":3,"kind":"run","number":2,"seal":"8b6a659354f0f9d8c6ee1191b929fe5965ceb6051e2a7bfae1fbc3484b9ab75b","store":"table","time":"2026-12-25T17:31:57.327Z","to":{"epoch":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a","version":1}}	d7ada3132606a06a17384e0419590fedddca2dcc61e0a959346b8620b50fa9ba
3	run	{"actor":"anonymous","deltaVersion":1,"findings":[],"from":{"epoch":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a","version":1},"full":false,"keys":2,"kind":"run","number":3,"seal":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","store":"lake","time":"2026-12-25T17:31:57.373Z","to":{"epoch":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a","version":1}}	c9f22a6e605c61b0c6471fe61a45799d163bd02a2ca4a983bfeb49565cf23ea0
\.


--
-- Data for Name: risk_control_finding; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_finding (id, store, class, status, state) FROM stdin;
\.


--
-- Data for Name: risk_control_first_start; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_first_start (singleton, adopted_through, finished) FROM stdin;
1	\N	t
\.


--
-- Data for Name: risk_control_journal; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_journal (version, epoch, op, record_key, record, digest, hash, actor, written_at) FROM stdin;
1	1	put	security:IBM	{"enabled":true,"halted":true,"ticker":"IBM"}	ba6c3d6df48c07cc35aa7f53294b80e4467168b16ea6d2bfbe68f8e454c602c7	b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a	operator	2026-12-25 17:31:53.449+00
\.


--
-- Data for Name: risk_control_latest; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_latest (record_key, version, op, record, digest) FROM stdin;
security:IBM	1	put	{"enabled":true,"halted":true,"ticker":"IBM"}	ba6c3d6df48c07cc35aa7f53294b80e4467168b16ea6d2bfbe68f8e454c602c7
\.


--
-- Data for Name: risk_control_migration; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_migration (track, step, oldest_code) FROM stdin;
table	1	0
engine	1	0
engine	2	2
\.


--
-- Data for Name: risk_control_outbox; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_outbox (id, op, record_key, record, actor, written_at, expected_hash) FROM stdin;
\.


--
-- Data for Name: risk_control_replica; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_replica (id, report, seen_at, quarantine, quarantined_at) FROM stdin;
lake-writer	{"position":{"epoch":1,"version":0,"hash":"0000000000000000000000000000000000000000000000000000000000000000"},"state":"live","streaming":true,"quarantines":0,"lake":{"lagSeconds":0.0283167169999997,"deadLetters":0}}	2026-12-25 17:31:53.121641+00	\N	\N
gateway	{"position":{"epoch":1,"version":0,"hash":"0000000000000000000000000000000000000000000000000000000000000000"},"state":"live","streaming":true,"quarantines":0}	2026-12-25 17:31:53.633393+00	\N	\N
\.


--
-- Data for Name: risk_controls; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_controls (control_key, account_id, ticker, enabled, halted) FROM stdin;
security:IBM	\N	IBM	t	t
\.


--
-- Data for Name: risk_source_epoch; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_source_epoch (singleton, epoch, version, hash, epoch_start, origin) FROM stdin;
1	1	1	b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a	1	21fae43f-71e8-4ace-9c85-3d9a584f0dd8
\.


--
-- Data for Name: stocks; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks (ticker, company_name) FROM stdin;
AAPL	Apple
AMZN	Amazon
BAC	Bank of America
BRK.B	Berkshire Hathaway
IBM	International Business Machines
JPM	JPMorgan Chase
MS	Morgan Stanley
MSFT	Microsoft
BRK/A	Name 6 😀
GS	Goldman Sachs
\.


--
-- Data for Name: stocks_control_backlog; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_backlog (singleton, published) FROM stdin;
1	21
\.


--
-- Data for Name: stocks_control_cursor; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_cursor (store, state, changed_at) FROM stdin;
table	{"store":"table","revision":1,"position":{"epoch":2,"version":20,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af"},"sweep":{},"lagSeconds":0}	2026-12-25 17:31:57.088316+00
stream	{"store":"stream","revision":1,"position":{"epoch":2,"version":21,"hash":"4b9db77eac55f7c0aa020b5dc4397a25fb5b9196fafc1d1faab5cf6518962e26"},"sweep":{},"lagSeconds":0}	2026-12-25 17:31:57.148421+00
lake	{"store":"lake","revision":1,"position":{"epoch":2,"version":21,"hash":"4b9db77eac55f7c0aa020b5dc4397a25fb5b9196fafc1d1faab5cf6518962e26"},"sweep":{},"lagSeconds":0,"deltaVersion":11}	2026-12-25 17:31:57.192874+00
replica:gateway	{"store":"replica:gateway","revision":1,"position":{"epoch":2,"version":21,"hash":"4b9db77eac55f7c0aa020b5dc4397a25fb5b9196fafc1d1faab5cf6518962e26"},"sweep":{},"lagSeconds":0}	2026-12-25 17:31:57.234455+00
	{"succeededAt":"2026-12-25T17:31:57.240Z","uncovered":[]}	2026-12-25 17:31:57.241476+00
\.


--
-- Data for Name: stocks_control_dead_letter; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_dead_letter (version, reason, op, record_key, record, actor, written_at) FROM stdin;
20	companyName: Invalid input: expected string, received undefined	put	MS	{"ticker":"MS"}	controlfeed	2026-12-25 17:31:55.229728+00
21	companyName: Invalid input: expected string, received undefined	put	MS	{"ticker":"MS"}	anonymous	2026-12-25 17:31:57.092357+00
\.


--
-- Data for Name: stocks_control_evidence; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_evidence (number, kind, content, hash) FROM stdin;
1	epoch	{"actor":"anonymous","from":{"epoch":1,"hash":"d5244079d36add810b122de6c8ec9090b2d907590e3c704a1185825ab461edf4","version":18},"kind":"epoch","number":1,"reason":"no reason was given","time":"2026-12-25T17:31:54.867Z","to":{"epoch":2,"hash":"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e","version":19}}	d86e515e4d04dba996d22fbf7dd068c1cef68add37258a259653598ec19db58f
2	policy	{"actor":"anonymous","kind":"policy","maxAttempts":3,"number":2,"time":"2026-12-25T17:31:57.086Z"}	dfa4a61c147e5f3b50f2d019f5111a11d8fb18df8cfca54d0c4b8510f49d8069
3	run	{"actor":"anonymous","findings":[{"attempts":0,"changed":"2026-12-25T17:31:57.086Z","class":"digest-mismatch","detail":"the row's content is not that of version 6","entry":{"hash":"b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47","version":6},"firstSeen":"2026-12-25T17:31:57.086Z","id":"ef392b3c89a0a33f","key":"GS","repairing":false,"source":"security","status":"open","store":"table"},{"attempts":0,"changed":"2026-12-25T17:31:57.086Z","class":"dead-lettered","detail":"the source set the change at version 20 aside","entry":{"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af","version":20},"firstSeen":"2026-12-25T17:31:57.086Z","id":"97ea84b835e0c64f","key":"MS","repair":"retry","repairing":true,"source":"security","status":"open","store":"table"}],"from":{"epoch":1,"hash":"0000000000000000000000000000000000000000000000000000000000000000","version":0},"full":false,"keys":32,"kind":"run","number":3,"seal":"77fa7d676af8419e54364dd0e487096306ac97d6c180229f6660087d2364542e","store":"table","time":"2026-12-25T17:31:57.086Z","to":{"epoch":2,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af","version":20}}	f59ee061f75105cb53d8ec93bb8011f25702f568b6b930b86801be5e5f8afc50
4	re-fold	{"actor":"anonymous","finding":{"attempts":1,"changed":"2026-12-25T17:31:57.106Z","class":"digest-mismatch","detail":"the row's content is not that of version 6","entry":{"hash":"b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47","version":6},"firstSeen":"2026-12-25T17:31:57.086Z","id":"ef392b3c89a0a33f","key":"GS","repairing":false,"source":"security","status":"repaired","store":"table"},"kind":"re-fold","number":4,"rows":[{"company_name":"By hand","ticker":"GS"}],"time":"2026-12-25T17:31:57.106Z"}	eb4019c90b130bf8dcd9d31974a412c620392eb6bcf87690f5a71a94815c0cc5
5	run	{"actor":"anonymous","deltaVersion":11,"findings":[],"from":{"epoch":2,"hash":"4b9db77eac55f7c0aa020b5dc4397a25fb5b9196fafc1d1faab5cf6518962e26","version":21},"full":false,"keys":21,"kind":"run","number":5,"seal":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","store":"lake","time":"2026-12-25T17:31:57.191Z","to":{"epoch":2,"hash":"4b9db77eac55f7c0aa020b5dc4397a25fb5b9196fafc1d1faab5cf6518962e26","version":21}}	f4d2c2c57524f16854f3054dbfd7acceeb4a873e75c9fc6daee481f08f593dde
\.


--
-- Data for Name: stocks_control_finding; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_finding (id, store, class, status, state) FROM stdin;
97ea84b835e0c64f	table	dead-lettered	open	{"class":"dead-lettered","key":"MS","detail":"the source set the change at version 20 aside","entry":{"version":20,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af"},"id":"97ea84b835e0c64f","source":"security","store":"table","status":"open","attempts":0,"repairing":true,"firstSeen":"2026-12-25T17:31:57.086Z","changed":"2026-12-25T17:31:57.086Z"}
ef392b3c89a0a33f	table	digest-mismatch	repaired	{"class":"digest-mismatch","key":"GS","detail":"the row's content is not that of version 6","entry":{"version":6,"hash":"b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47"},"id":"ef392b3c89a0a33f","source":"security","store":"table","status":"repaired","attempts":1,"repairing":false,"firstSeen":"2026-12-25T17:31:57.086Z","changed":"2026-12-25T17:31:57.106Z","overwritten":{"record":{"ticker":"GS","companyName":"By hand"}}}
\.


--
-- Data for Name: stocks_control_first_start; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_first_start (singleton, adopted_through, finished) FROM stdin;
1	\N	t
\.


--
-- Data for Name: stocks_control_journal; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_journal (version, epoch, op, record_key, record, digest, hash, actor, written_at) FROM stdin;
1	1	put	AAPL	{"companyName":"Apple","ticker":"AAPL"}	cd34b7f1c7f12c63a4aad7f62ead2e2500ec74dc5553ee3b88a43651faa41aec	579a4f69d7ed167aff7d982821fceab8bea66556fcf01226b8c17ed4191c5a89	seed	2026-12-25 17:31:52.267+00
2	1	put	AMZN	{"companyName":"Amazon","ticker":"AMZN"}	d99f0fc428ab39a6a427d7f0f0c624bea31de64f8bf468b7e6dc5bcc35aaf2e1	2abaa6c2968d59c2fcf52ca523b1bb6f342b742f45548e74aa143a36f694cbbd	seed	2026-12-25 17:31:52.267+00
3	1	put	BAC	{"companyName":"Bank of America","ticker":"BAC"}	826d2e1bd3fca080a0d9f3487bbf6c38176641f8bc93f71859ec717bd7d6802a	de96003e9a4f3a77656e42eb99daf1c54850a8cf077b60636d98a19a1f0266d3	seed	2026-12-25 17:31:52.267+00
4	1	put	BRK.B	{"companyName":"Berkshire Hathaway","ticker":"BRK.B"}	a703fc998a81a83a8b247e6282f1d73f5b3d8c10b177eae3c48d1a709fc1d68c	659f93ef7aba57a3551e481adbcd31f5d21e17b94973d60fea83318bcb8cdfb0	seed	2026-12-25 17:31:52.267+00
5	1	put	C	{"companyName":"Citigroup","ticker":"C"}	f8f88becc4cfbbd7931e28d7f4733e105bc8e38eec317dd5a141adf180d034e5	0a2812523c808a38b2eca382b575e17543295b8152782e69d8947ec02c31d6de	seed	2026-12-25 17:31:52.267+00
6	1	put	GS	{"companyName":"Goldman Sachs","ticker":"GS"}	3c0da0bda7c801dccdda9928c001e79c932c088fd77a93fc72159df8f77c7a18	b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47	seed	2026-12-25 17:31:52.267+00
7	1	put	IBM	{"companyName":"International Business Machines","ticker":"IBM"}	ae309584561fd0ee1c2f9bc4e306c4602d7db7bdff173273b267dcf036868360	b4dffd2c5477b0698334ac3da225245d8b286095db4235c9afae32fab8387d60	seed	2026-12-25 17:31:52.267+00
8	1	put	JPM	{"companyName":"JPMorgan Chase","ticker":"JPM"}	499f964bc7d01f7dd02561987feb1fd36edd7f7d33a95e1898a32262f607680a	9ab8080f4d5c8099fb0748126de6bd0c13bfa0036a10b645b2337917ed534efe	seed	2026-12-25 17:31:52.267+00
9	1	put	MS	{"companyName":"Morgan Stanley","ticker":"MS"}	b8331b607a42240e5b2f4490901cec63f6a65571affaa9658337bd43a933f9e3	b48278d6fbf74fdec864e4fc20a2073a330ec995ceb82c419717f51a989e8e84	seed	2026-12-25 17:31:52.267+00
10	1	put	MSFT	{"companyName":"Microsoft","ticker":"MSFT"}	a7ea1dc9ca200981b779822294c66c4d53fff96718a6a965fb9669ebec1986e4	ab1134d40d591bfa878a52022644fe9f700ce03ebea33e265519c9cdf6caa72f	seed	2026-12-25 17:31:52.267+00
11	1	put	BRK/A	{"companyName":"Name 0 😀","ticker":"BRK/A"}	770212dd5764508dfd34daa13f7e581b1dc668de93ece2fdf56fb41864cdc852	7fba413d0b2d254b1b931e9a4acb5c275177cdec153c7a07392e73cde11a593d	anonymous	2026-12-25 17:31:53.831+00
12	1	put	BRK/A	{"companyName":"Name 1 😀","ticker":"BRK/A"}	386f34de34f5543481b6b8d3a52e5a612611b13b57218774e5da0aa4f97d365d	4a9a2a959eb3ce0b9d863b7d7dc4705b85d61fdc9875f500f3624cb38881db53	anonymous	2026-12-25 17:31:53.899+00
13	1	put	BRK/A	{"companyName":"Name 2 😀","ticker":"BRK/A"}	919f49667c6a5298df19a49eb88d6f9308b787badf93746bfcc730c8139e0c97	86479d0dd9a290acff1f1d07b1cb43c06d8b6f194341ea246e22584e9a2e17e7	anonymous	2026-12-25 17:31:53.964+00
14	1	put	BRK/A	{"companyName":"Name 3 😀","ticker":"BRK/A"}	c87a9da2b436dfc9d35359d2c33d4f33250b316711751de20b9c2e15560c95b6	10282c53a27e70fe88e7ec592ed812107feea17734ff446465e4aacc80a13908	anonymous	2026-12-25 17:31:54.027+00
15	1	put	BRK/A	{"companyName":"Name 4 😀","ticker":"BRK/A"}	8208d16edf9e2129b31554b0141395e1fff344e8ea7ba46a46b585dda7c1ebe8	d32e8910f9cbbe5b287c80e986e4ea2ff85f329ce979df516df8854f2d4f79c6	anonymous	2026-12-25 17:31:54.091+00
16	1	put	BRK/A	{"companyName":"Name 5 😀","ticker":"BRK/A"}	60c6dc35dcd0c5b922402adfc3cfb2f03b34d5d389b8274a3f11843157efbe62	35f495efcb3556725d5836120ace2ec6c6f4207e80b2175ad41e5e8beaf4194a	anonymous	2026-12-25 17:31:54.16+00
17	1	put	BRK/A	{"companyName":"Name 6 😀","ticker":"BRK/A"}	cdae2a1631e330a4cc6329688f51768abd8a4b5091100a162f9c3e38e3dcb4af	45a96adc87392daa91483c1b0a4437063154a35df8a14dfa1e347837845db5ad	anonymous	2026-12-25 17:31:54.226+00
18	1	delete	C	\N		d5244079d36add810b122de6c8ec9090b2d907590e3c704a1185825ab461edf4	anonymous	2026-12-25 17:31:54.289+00
19	2	epoch		\N		e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e	anonymous	2026-12-25 17:31:54.867+00
20	2	skip	MS	\N		689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af	controlfeed	2026-12-25 17:31:55.229+00
21	2	skip	MS	\N		4b9db77eac55f7c0aa020b5dc4397a25fb5b9196fafc1d1faab5cf6518962e26	anonymous	2026-12-25 17:31:57.092+00
\.


--
-- Data for Name: stocks_control_latest; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_latest (record_key, version, op, record, digest) FROM stdin;
AAPL	1	put	{"companyName":"Apple","ticker":"AAPL"}	cd34b7f1c7f12c63a4aad7f62ead2e2500ec74dc5553ee3b88a43651faa41aec
AMZN	2	put	{"companyName":"Amazon","ticker":"AMZN"}	d99f0fc428ab39a6a427d7f0f0c624bea31de64f8bf468b7e6dc5bcc35aaf2e1
BAC	3	put	{"companyName":"Bank of America","ticker":"BAC"}	826d2e1bd3fca080a0d9f3487bbf6c38176641f8bc93f71859ec717bd7d6802a
BRK.B	4	put	{"companyName":"Berkshire Hathaway","ticker":"BRK.B"}	a703fc998a81a83a8b247e6282f1d73f5b3d8c10b177eae3c48d1a709fc1d68c
GS	6	put	{"companyName":"Goldman Sachs","ticker":"GS"}	3c0da0bda7c801dccdda9928c001e79c932c088fd77a93fc72159df8f77c7a18
IBM	7	put	{"companyName":"International Business Machines","ticker":"IBM"}	ae309584561fd0ee1c2f9bc4e306c4602d7db7bdff173273b267dcf036868360
JPM	8	put	{"companyName":"JPMorgan Chase","ticker":"JPM"}	499f964bc7d01f7dd02561987feb1fd36edd7f7d33a95e1898a32262f607680a
MSFT	10	put	{"companyName":"Microsoft","ticker":"MSFT"}	a7ea1dc9ca200981b779822294c66c4d53fff96718a6a965fb9669ebec1986e4
BRK/A	17	put	{"companyName":"Name 6 😀","ticker":"BRK/A"}	cdae2a1631e330a4cc6329688f51768abd8a4b5091100a162f9c3e38e3dcb4af
C	18	delete	\N	
MS	21	skip	\N	
\.


--
-- Data for Name: stocks_control_migration; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_migration (track, step, oldest_code) FROM stdin;
table	1	0
engine	1	0
engine	2	2
\.


--
-- Data for Name: stocks_control_outbox; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_outbox (id, op, record_key, record, actor, written_at, expected_hash) FROM stdin;
\.


--
-- Data for Name: stocks_control_replica; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_replica (id, report, seen_at, quarantine, quarantined_at) FROM stdin;
lake-writer	{"position":{"epoch":2,"version":19,"hash":"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e"},"state":"live","streaming":true,"quarantines":1,"lake":{"frontier":{"epoch":1,"version":18,"hash":"d5244079d36add810b122de6c8ec9090b2d907590e3c704a1185825ab461edf4"},"deltaVersion":8,"lagSeconds":0.019261821000000054,"deadLetters":0}}	2026-12-25 17:31:55.266263+00	{"reason":"epoch-change","detail":"version 19 of epoch 2 (e72efe74) does not fit version 18 of epoch 1 (d5244079)","message":"{\\"epoch\\":2,\\"version\\":19,\\"op\\":\\"epoch\\",\\"key\\":\\"\\",\\"hash\\":\\"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e\\",\\"origin\\":\\"f7862e5254616d1c\\"}","quarantines":1}	2026-12-25 17:31:55.281481+00
gateway	{"position":{"epoch":2,"version":20,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af"},"state":"live","streaming":true,"quarantines":1}	2026-12-25 17:31:56.286999+00	{"reason":"epoch-change","detail":"version 19 of epoch 2 (e72efe74) does not fit version 18 of epoch 1 (d5244079)","message":"{\\"epoch\\":2,\\"version\\":19,\\"op\\":\\"epoch\\",\\"key\\":\\"\\",\\"hash\\":\\"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e\\",\\"origin\\":\\"f7862e5254616d1c\\"}","quarantines":1}	2026-12-25 17:31:55.271814+00
\.


--
-- Data for Name: stocks_source_epoch; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_source_epoch (singleton, epoch, version, hash, epoch_start, origin) FROM stdin;
1	2	21	4b9db77eac55f7c0aa020b5dc4397a25fb5b9196fafc1d1faab5cf6518962e26	19	22161e41-0f17-407f-964c-835f0fd89f22
\.


--
-- Name: account_control_outbox_id_seq; Type: SEQUENCE SET; Schema: public; Owner: controlfeed
--

SELECT pg_catalog.setval('public.account_control_outbox_id_seq', 8, true);


--
-- Name: risk_control_outbox_id_seq; Type: SEQUENCE SET; Schema: public; Owner: controlfeed
--

SELECT pg_catalog.setval('public.risk_control_outbox_id_seq', 1, true);


--
-- Name: stocks_control_outbox_id_seq; Type: SEQUENCE SET; Schema: public; Owner: controlfeed
--

SELECT pg_catalog.setval('public.stocks_control_outbox_id_seq', 20, true);


--
-- Name: account_control_backlog account_control_backlog_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_backlog
    ADD CONSTRAINT account_control_backlog_pkey PRIMARY KEY (singleton);


--
-- Name: account_control_cursor account_control_cursor_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_cursor
    ADD CONSTRAINT account_control_cursor_pkey PRIMARY KEY (store);


--
-- Name: account_control_dead_letter account_control_dead_letter_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_dead_letter
    ADD CONSTRAINT account_control_dead_letter_pkey PRIMARY KEY (version);


--
-- Name: account_control_evidence account_control_evidence_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_evidence
    ADD CONSTRAINT account_control_evidence_pkey PRIMARY KEY (number);


--
-- Name: account_control_finding account_control_finding_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_finding
    ADD CONSTRAINT account_control_finding_pkey PRIMARY KEY (id);


--
-- Name: account_control_first_start account_control_first_start_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_first_start
    ADD CONSTRAINT account_control_first_start_pkey PRIMARY KEY (singleton);


--
-- Name: account_control_journal account_control_journal_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_journal
    ADD CONSTRAINT account_control_journal_pkey PRIMARY KEY (version);


--
-- Name: account_control_latest account_control_latest_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_latest
    ADD CONSTRAINT account_control_latest_pkey PRIMARY KEY (record_key);


--
-- Name: account_control_migration account_control_migration_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_migration
    ADD CONSTRAINT account_control_migration_pkey PRIMARY KEY (track, step);


--
-- Name: account_control_outbox account_control_outbox_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_outbox
    ADD CONSTRAINT account_control_outbox_pkey PRIMARY KEY (id);


--
-- Name: account_control_replica account_control_replica_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_replica
    ADD CONSTRAINT account_control_replica_pkey PRIMARY KEY (id);


--
-- Name: account_next_id account_next_id_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_next_id
    ADD CONSTRAINT account_next_id_pkey PRIMARY KEY (singleton);


--
-- Name: account_source_epoch account_source_epoch_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_source_epoch
    ADD CONSTRAINT account_source_epoch_pkey PRIMARY KEY (singleton);


--
-- Name: accounts accounts_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);


--
-- Name: accountusers accountusers_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.accountusers
    ADD CONSTRAINT accountusers_pkey PRIMARY KEY (accountid, username);


--
-- Name: risk_control_backlog risk_control_backlog_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_backlog
    ADD CONSTRAINT risk_control_backlog_pkey PRIMARY KEY (singleton);


--
-- Name: risk_control_cursor risk_control_cursor_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_cursor
    ADD CONSTRAINT risk_control_cursor_pkey PRIMARY KEY (store);


--
-- Name: risk_control_dead_letter risk_control_dead_letter_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_dead_letter
    ADD CONSTRAINT risk_control_dead_letter_pkey PRIMARY KEY (version);


--
-- Name: risk_control_evidence risk_control_evidence_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_evidence
    ADD CONSTRAINT risk_control_evidence_pkey PRIMARY KEY (number);


--
-- Name: risk_control_finding risk_control_finding_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_finding
    ADD CONSTRAINT risk_control_finding_pkey PRIMARY KEY (id);


--
-- Name: risk_control_first_start risk_control_first_start_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_first_start
    ADD CONSTRAINT risk_control_first_start_pkey PRIMARY KEY (singleton);


--
-- Name: risk_control_journal risk_control_journal_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_journal
    ADD CONSTRAINT risk_control_journal_pkey PRIMARY KEY (version);


--
-- Name: risk_control_latest risk_control_latest_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_latest
    ADD CONSTRAINT risk_control_latest_pkey PRIMARY KEY (record_key);


--
-- Name: risk_control_migration risk_control_migration_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_migration
    ADD CONSTRAINT risk_control_migration_pkey PRIMARY KEY (track, step);


--
-- Name: risk_control_outbox risk_control_outbox_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_outbox
    ADD CONSTRAINT risk_control_outbox_pkey PRIMARY KEY (id);


--
-- Name: risk_control_replica risk_control_replica_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_replica
    ADD CONSTRAINT risk_control_replica_pkey PRIMARY KEY (id);


--
-- Name: risk_controls risk_controls_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_controls
    ADD CONSTRAINT risk_controls_pkey PRIMARY KEY (control_key);


--
-- Name: risk_source_epoch risk_source_epoch_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_source_epoch
    ADD CONSTRAINT risk_source_epoch_pkey PRIMARY KEY (singleton);


--
-- Name: stocks_control_backlog stocks_control_backlog_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_backlog
    ADD CONSTRAINT stocks_control_backlog_pkey PRIMARY KEY (singleton);


--
-- Name: stocks_control_cursor stocks_control_cursor_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_cursor
    ADD CONSTRAINT stocks_control_cursor_pkey PRIMARY KEY (store);


--
-- Name: stocks_control_dead_letter stocks_control_dead_letter_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_dead_letter
    ADD CONSTRAINT stocks_control_dead_letter_pkey PRIMARY KEY (version);


--
-- Name: stocks_control_evidence stocks_control_evidence_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_evidence
    ADD CONSTRAINT stocks_control_evidence_pkey PRIMARY KEY (number);


--
-- Name: stocks_control_finding stocks_control_finding_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_finding
    ADD CONSTRAINT stocks_control_finding_pkey PRIMARY KEY (id);


--
-- Name: stocks_control_first_start stocks_control_first_start_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_first_start
    ADD CONSTRAINT stocks_control_first_start_pkey PRIMARY KEY (singleton);


--
-- Name: stocks_control_journal stocks_control_journal_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_journal
    ADD CONSTRAINT stocks_control_journal_pkey PRIMARY KEY (version);


--
-- Name: stocks_control_latest stocks_control_latest_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_latest
    ADD CONSTRAINT stocks_control_latest_pkey PRIMARY KEY (record_key);


--
-- Name: stocks_control_migration stocks_control_migration_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_migration
    ADD CONSTRAINT stocks_control_migration_pkey PRIMARY KEY (track, step);


--
-- Name: stocks_control_outbox stocks_control_outbox_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_outbox
    ADD CONSTRAINT stocks_control_outbox_pkey PRIMARY KEY (id);


--
-- Name: stocks_control_replica stocks_control_replica_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_replica
    ADD CONSTRAINT stocks_control_replica_pkey PRIMARY KEY (id);


--
-- Name: stocks stocks_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks
    ADD CONSTRAINT stocks_pkey PRIMARY KEY (ticker);


--
-- Name: stocks_source_epoch stocks_source_epoch_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_source_epoch
    ADD CONSTRAINT stocks_source_epoch_pkey PRIMARY KEY (singleton);


--
-- Name: account_control_evidence_by_kind; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX account_control_evidence_by_kind ON public.account_control_evidence USING btree (kind, number);


--
-- Name: account_control_finding_by_status; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX account_control_finding_by_status ON public.account_control_finding USING btree (status, store);


--
-- Name: account_control_journal_by_key; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX account_control_journal_by_key ON public.account_control_journal USING btree (record_key, version);


--
-- Name: account_control_journal_by_time; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX account_control_journal_by_time ON public.account_control_journal USING btree (written_at);


--
-- Name: risk_control_evidence_by_kind; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX risk_control_evidence_by_kind ON public.risk_control_evidence USING btree (kind, number);


--
-- Name: risk_control_finding_by_status; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX risk_control_finding_by_status ON public.risk_control_finding USING btree (status, store);


--
-- Name: risk_control_journal_by_key; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX risk_control_journal_by_key ON public.risk_control_journal USING btree (record_key, version);


--
-- Name: risk_control_journal_by_time; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX risk_control_journal_by_time ON public.risk_control_journal USING btree (written_at);


--
-- Name: stocks_control_evidence_by_kind; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX stocks_control_evidence_by_kind ON public.stocks_control_evidence USING btree (kind, number);


--
-- Name: stocks_control_finding_by_status; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX stocks_control_finding_by_status ON public.stocks_control_finding USING btree (status, store);


--
-- Name: stocks_control_journal_by_key; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX stocks_control_journal_by_key ON public.stocks_control_journal USING btree (record_key, version);


--
-- Name: stocks_control_journal_by_time; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX stocks_control_journal_by_time ON public.stocks_control_journal USING btree (written_at);


--
-- PostgreSQL database dump complete
--

\unrestrict vccIsCnhlkcUEycNlK32gkhD7XrYlzdDom2Pdn1HZm7x4a2iEntHSf6HpUVWrnq

