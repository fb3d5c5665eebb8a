--
-- PostgreSQL database dump
--

\restrict 1josoGhoHF7KgCWgqkB0o2SdrjdKMTUsVDNifTFnzXH1H5dXd1Ahf2PvYeY59in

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

DROP INDEX IF EXISTS public.stocks_control_overwritten_by_finding;
DROP INDEX IF EXISTS public.stocks_control_journal_by_time;
DROP INDEX IF EXISTS public.stocks_control_journal_by_key;
DROP INDEX IF EXISTS public.stocks_control_finding_by_status;
DROP INDEX IF EXISTS public.stocks_control_evidence_by_kind;
DROP INDEX IF EXISTS public.risk_control_overwritten_by_finding;
DROP INDEX IF EXISTS public.risk_control_journal_by_time;
DROP INDEX IF EXISTS public.risk_control_journal_by_key;
DROP INDEX IF EXISTS public.risk_control_finding_by_status;
DROP INDEX IF EXISTS public.risk_control_evidence_by_kind;
DROP INDEX IF EXISTS public.account_control_overwritten_by_finding;
DROP INDEX IF EXISTS public.account_control_journal_by_time;
DROP INDEX IF EXISTS public.account_control_journal_by_key;
DROP INDEX IF EXISTS public.account_control_finding_by_status;
DROP INDEX IF EXISTS public.account_control_evidence_by_kind;
ALTER TABLE IF EXISTS ONLY public.stocks_source_epoch DROP CONSTRAINT IF EXISTS stocks_source_epoch_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks DROP CONSTRAINT IF EXISTS stocks_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_replica DROP CONSTRAINT IF EXISTS stocks_control_replica_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_overwritten DROP CONSTRAINT IF EXISTS stocks_control_overwritten_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_outbox DROP CONSTRAINT IF EXISTS stocks_control_outbox_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_migration DROP CONSTRAINT IF EXISTS stocks_control_migration_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_latest DROP CONSTRAINT IF EXISTS stocks_control_latest_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_journal DROP CONSTRAINT IF EXISTS stocks_control_journal_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_first_start DROP CONSTRAINT IF EXISTS stocks_control_first_start_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_finding DROP CONSTRAINT IF EXISTS stocks_control_finding_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_evidence DROP CONSTRAINT IF EXISTS stocks_control_evidence_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_dead_letter DROP CONSTRAINT IF EXISTS stocks_control_dead_letter_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_cursor DROP CONSTRAINT IF EXISTS stocks_control_cursor_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_capture DROP CONSTRAINT IF EXISTS stocks_control_capture_pkey;
ALTER TABLE IF EXISTS ONLY public.stocks_control_backlog DROP CONSTRAINT IF EXISTS stocks_control_backlog_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_source_epoch DROP CONSTRAINT IF EXISTS risk_source_epoch_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_controls DROP CONSTRAINT IF EXISTS risk_controls_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_replica DROP CONSTRAINT IF EXISTS risk_control_replica_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_overwritten DROP CONSTRAINT IF EXISTS risk_control_overwritten_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_outbox DROP CONSTRAINT IF EXISTS risk_control_outbox_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_migration DROP CONSTRAINT IF EXISTS risk_control_migration_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_latest DROP CONSTRAINT IF EXISTS risk_control_latest_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_journal DROP CONSTRAINT IF EXISTS risk_control_journal_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_first_start DROP CONSTRAINT IF EXISTS risk_control_first_start_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_finding DROP CONSTRAINT IF EXISTS risk_control_finding_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_evidence DROP CONSTRAINT IF EXISTS risk_control_evidence_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_dead_letter DROP CONSTRAINT IF EXISTS risk_control_dead_letter_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_cursor DROP CONSTRAINT IF EXISTS risk_control_cursor_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_capture DROP CONSTRAINT IF EXISTS risk_control_capture_pkey;
ALTER TABLE IF EXISTS ONLY public.risk_control_backlog DROP CONSTRAINT IF EXISTS risk_control_backlog_pkey;
ALTER TABLE IF EXISTS ONLY public.accountusers DROP CONSTRAINT IF EXISTS accountusers_pkey;
ALTER TABLE IF EXISTS ONLY public.accounts DROP CONSTRAINT IF EXISTS accounts_pkey;
ALTER TABLE IF EXISTS ONLY public.account_source_epoch DROP CONSTRAINT IF EXISTS account_source_epoch_pkey;
ALTER TABLE IF EXISTS ONLY public.account_next_id DROP CONSTRAINT IF EXISTS account_next_id_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_replica DROP CONSTRAINT IF EXISTS account_control_replica_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_overwritten DROP CONSTRAINT IF EXISTS account_control_overwritten_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_outbox DROP CONSTRAINT IF EXISTS account_control_outbox_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_migration DROP CONSTRAINT IF EXISTS account_control_migration_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_latest DROP CONSTRAINT IF EXISTS account_control_latest_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_journal DROP CONSTRAINT IF EXISTS account_control_journal_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_first_start DROP CONSTRAINT IF EXISTS account_control_first_start_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_finding DROP CONSTRAINT IF EXISTS account_control_finding_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_evidence DROP CONSTRAINT IF EXISTS account_control_evidence_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_dead_letter DROP CONSTRAINT IF EXISTS account_control_dead_letter_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_cursor DROP CONSTRAINT IF EXISTS account_control_cursor_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_capture DROP CONSTRAINT IF EXISTS account_control_capture_pkey;
ALTER TABLE IF EXISTS ONLY public.account_control_backlog DROP CONSTRAINT IF EXISTS account_control_backlog_pkey;
DROP TABLE IF EXISTS public.stocks_source_epoch;
DROP TABLE IF EXISTS public.stocks_control_replica;
DROP TABLE IF EXISTS public.stocks_control_overwritten;
DROP TABLE IF EXISTS public.stocks_control_outbox;
DROP TABLE IF EXISTS public.stocks_control_migration;
DROP TABLE IF EXISTS public.stocks_control_latest;
DROP TABLE IF EXISTS public.stocks_control_journal;
DROP TABLE IF EXISTS public.stocks_control_first_start;
DROP TABLE IF EXISTS public.stocks_control_finding;
DROP TABLE IF EXISTS public.stocks_control_evidence;
DROP TABLE IF EXISTS public.stocks_control_dead_letter;
DROP TABLE IF EXISTS public.stocks_control_cursor;
DROP TABLE IF EXISTS public.stocks_control_capture;
DROP TABLE IF EXISTS public.stocks_control_backlog;
DROP TABLE IF EXISTS public.stocks;
DROP TABLE IF EXISTS public.risk_source_epoch;
DROP TABLE IF EXISTS public.risk_controls;
DROP TABLE IF EXISTS public.risk_control_replica;
DROP TABLE IF EXISTS public.risk_control_overwritten;
DROP TABLE IF EXISTS public.risk_control_outbox;
DROP TABLE IF EXISTS public.risk_control_migration;
DROP TABLE IF EXISTS public.risk_control_latest;
DROP TABLE IF EXISTS public.risk_control_journal;
DROP TABLE IF EXISTS public.risk_control_first_start;
DROP TABLE IF EXISTS public.risk_control_finding;
DROP TABLE IF EXISTS public.risk_control_evidence;
DROP TABLE IF EXISTS public.risk_control_dead_letter;
DROP TABLE IF EXISTS public.risk_control_cursor;
DROP TABLE IF EXISTS public.risk_control_capture;
DROP TABLE IF EXISTS public.risk_control_backlog;
DROP TABLE IF EXISTS public.accountusers;
DROP TABLE IF EXISTS public.accounts;
DROP TABLE IF EXISTS public.account_source_epoch;
DROP TABLE IF EXISTS public.account_next_id;
DROP TABLE IF EXISTS public.account_control_replica;
DROP TABLE IF EXISTS public.account_control_overwritten;
DROP TABLE IF EXISTS public.account_control_outbox;
DROP TABLE IF EXISTS public.account_control_migration;
DROP TABLE IF EXISTS public.account_control_latest;
DROP TABLE IF EXISTS public.account_control_journal;
DROP TABLE IF EXISTS public.account_control_first_start;
DROP TABLE IF EXISTS public.account_control_finding;
DROP TABLE IF EXISTS public.account_control_evidence;
DROP TABLE IF EXISTS public.account_control_dead_letter;
DROP TABLE IF EXISTS public.account_control_cursor;
DROP TABLE IF EXISTS public.account_control_capture;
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
-- Name: account_control_capture; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_capture (
    singleton smallint NOT NULL,
    stamp text,
    gap_id text,
    gap_reason text,
    CONSTRAINT account_control_capture_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.account_control_capture OWNER TO controlfeed;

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
    mapping text,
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
    written_at timestamp with time zone NOT NULL,
    trace_context text,
    ends_cut smallint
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
    expected_hash text,
    trace_context text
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
-- Name: account_control_overwritten; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.account_control_overwritten (
    evidence bigint NOT NULL,
    finding text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL
);


ALTER TABLE public.account_control_overwritten OWNER TO controlfeed;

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
    term bigint DEFAULT 0 NOT NULL,
    lineage text,
    superseded_by text,
    latest_sum bigint DEFAULT 0 NOT NULL,
    sum_offset bigint,
    sequenced_id bigint DEFAULT 0 NOT NULL,
    outbox_floor bigint DEFAULT 0 NOT NULL,
    journal_floor bigint DEFAULT 0 NOT NULL,
    base_sum bigint DEFAULT 0 NOT NULL,
    erased_through bigint DEFAULT 0 NOT NULL,
    archived text,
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
-- Name: risk_control_capture; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_capture (
    singleton smallint NOT NULL,
    stamp text,
    gap_id text,
    gap_reason text,
    CONSTRAINT risk_control_capture_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.risk_control_capture OWNER TO controlfeed;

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
    mapping text,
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
    written_at timestamp with time zone NOT NULL,
    trace_context text,
    ends_cut smallint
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
    expected_hash text,
    trace_context text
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
-- Name: risk_control_overwritten; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.risk_control_overwritten (
    evidence bigint NOT NULL,
    finding text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL
);


ALTER TABLE public.risk_control_overwritten OWNER TO controlfeed;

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
    halted boolean,
    disable_reason text,
    halt_reason text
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
    term bigint DEFAULT 0 NOT NULL,
    lineage text,
    superseded_by text,
    latest_sum bigint DEFAULT 0 NOT NULL,
    sum_offset bigint,
    sequenced_id bigint DEFAULT 0 NOT NULL,
    outbox_floor bigint DEFAULT 0 NOT NULL,
    journal_floor bigint DEFAULT 0 NOT NULL,
    base_sum bigint DEFAULT 0 NOT NULL,
    erased_through bigint DEFAULT 0 NOT NULL,
    archived text,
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
-- Name: stocks_control_capture; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_capture (
    singleton smallint NOT NULL,
    stamp text,
    gap_id text,
    gap_reason text,
    CONSTRAINT stocks_control_capture_singleton_check CHECK ((singleton = 1))
);


ALTER TABLE public.stocks_control_capture OWNER TO controlfeed;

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
    mapping text,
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
    written_at timestamp with time zone NOT NULL,
    trace_context text,
    ends_cut smallint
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
    expected_hash text,
    trace_context text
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
-- Name: stocks_control_overwritten; Type: TABLE; Schema: public; Owner: controlfeed
--

CREATE TABLE public.stocks_control_overwritten (
    evidence bigint NOT NULL,
    finding text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL
);


ALTER TABLE public.stocks_control_overwritten OWNER TO controlfeed;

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
    term bigint DEFAULT 0 NOT NULL,
    lineage text,
    superseded_by text,
    latest_sum bigint DEFAULT 0 NOT NULL,
    sum_offset bigint,
    sequenced_id bigint DEFAULT 0 NOT NULL,
    outbox_floor bigint DEFAULT 0 NOT NULL,
    journal_floor bigint DEFAULT 0 NOT NULL,
    base_sum bigint DEFAULT 0 NOT NULL,
    erased_through bigint DEFAULT 0 NOT NULL,
    archived text,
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
-- Data for Name: account_control_capture; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_capture (singleton, stamp, gap_id, gap_reason) FROM stdin;
1	\N	\N	\N
\.


--
-- Data for Name: account_control_cursor; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_cursor (store, state, changed_at) FROM stdin;
table	{"store":"table","revision":1,"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:44.572071+00
stream	{"store":"stream","revision":1,"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:44.64566+00
lake	{"store":"lake","revision":1,"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"sweep":{},"lagSeconds":0,"deltaVersion":1}	2026-12-31 00:51:44.717799+00
replica:gateway	{"store":"replica:gateway","revision":1,"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:44.776832+00
	{"succeededAt":"2026-12-31T00:51:44.784Z","uncovered":[]}	2026-12-31 00:51:44.786121+00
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
1	policy	{"actor":"anonymous","kind":"policy","maxAttempts":3,"number":1,"time":"2026-12-31T00:51:44.570Z"}	716fb617f6a73086ed4852ad4e5cc9afdc52c332149b0c5fa00282f8368e9d02
2	run	{"actor":"anonymous","findings":[],"from":{"epoch":1,"hash":"0000000000000000000000000000000000000000000000000000000000000000","version":0},"full":false,"keys":8,"kind":"run","number":2,"seal":"0d036f6e469fa9c2cc3e34cef9f91dabfa4a759d0565b7d98e0f6529d54d9145","store":"table","time":"2026-12-31T00:51:44.570Z","to":{"epoch":1,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360","version":8}}	7e3057b8d7b8e7fd8be818238a45ac398dd92b08f4a4ccc4da6bda5e1cd9167e
3	run	{"actor":"anonymous","deltaVersion":1,"findings":[],"from":{"epoch":1,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360","version":8},"full":false,"keys":8,"kind":"run","number":3,"seal":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","store":"lake","time":"2026-12-31T00:51:44.716Z","to":{"epoch":1,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360","version":8}}	209c8cc10a51670c935f3fc1f918f743e5198397e01bd0138cb1f87ed6665e75
\.


--
-- Data for Name: account_control_finding; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_finding (id, store, class, status, state) FROM stdin;
\.


--
-- Data for Name: account_control_first_start; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_first_start (singleton, adopted_through, finished, mapping) FROM stdin;
1	\N	t	{"fingerprint":{"rules":1,"table":"accounts","key":"id bigint integer as number","fields":{"accountId":"id bigint integer as number","displayName":"displayname character varying(512) text \\"\\""},"schema":"d19b6db93ec35c795d282f88c4c0ed423a503e634d7a4de65bc2d05c15a239e9"}}
\.


--
-- Data for Name: account_control_journal; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_journal (version, epoch, op, record_key, record, digest, hash, actor, written_at, trace_context, ends_cut) FROM stdin;
1	1	put	10031	{"accountId":10031,"displayName":"Internal Trading Book"}	a91cbf752722da670ece2e180cbb4c15ce0d54726cb3368b79d010106911d007	325234cfb99f164f60354999e2ba751f8a457a3218169402a8726fd69d7187e0	seed	2026-12-31 00:51:40.913+00	\N	\N
2	1	put	11413	{"accountId":11413,"displayName":"Private Clients Fund TTXX"}	cce81927d55a7215adfd175ea91e5d9ed8044864045931abbd73f9811c5dc2f6	066f702d4127c7a4abd368edd7d29a66bf04ffe2452a258b2ddbaba46807f269	seed	2026-12-31 00:51:40.914+00	\N	\N
3	1	put	22214	{"accountId":22214,"displayName":"Test Account 20"}	25a4f4338de2cd326bf0e95cb9538257b81bff1ca133dfc8c41a27cc665fa6e7	211598e0344113c8891d1a0ed018aba215cf64b4747fade67020d8d753accaf8	seed	2026-12-31 00:51:40.914+00	\N	\N
4	1	put	42422	{"accountId":42422,"displayName":"Algo Execution Partners"}	d8a6632f62c95339f343a51e4d728b4e2358c0436874e6ff14d5f393b212b290	73e848f58d064eb8696f93c6f51f45122cfd9f08c24fcd8706a396c141ea3f32	seed	2026-12-31 00:51:40.914+00	\N	\N
5	1	put	44044	{"accountId":44044,"displayName":"Trading Account 1"}	11a0c543120fccf0b3ff43f848ee69f1b20bd0502310584d3a2a0ceac70f264a	8cd45373a7a8ad5f1a3486404fe9fd1975f8b784bf2563f19de1c1816f067f60	seed	2026-12-31 00:51:40.914+00	\N	\N
6	1	put	52355	{"accountId":52355,"displayName":"Big Corporate Fund"}	563db3455bea8994ad378cb6ce3ee413b053abebf81db9208cddc5c0b0dc1443	bd5effc14322e4ca17a251d4c6c541d45125db9bf95bc45924a7f9d7b246c05d	seed	2026-12-31 00:51:40.914+00	\N	\N
7	1	put	62654	{"accountId":62654,"displayName":"Hedge Fund TXY1"}	2d83cf8f364c37d44fb90211279de032ae4629edbbf5ce3cf265195ee3c89328	af86bde70ec9c917feee98d026e2a3db693d352985911b179db3388a41b0490b	seed	2026-12-31 00:51:40.914+00	\N	\N
8	1	put	65000	{"accountId":65000,"displayName":"Zoë & Co"}	fab96a8424b6a4b88d0da452be8418e3d25a6027186e6e26a9a55be822e508d5	f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360	anonymous	2026-12-31 00:51:41.459+00	\N	\N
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
engine	3	0
engine	4	0
engine	5	0
engine	6	0
engine	7	0
\.


--
-- Data for Name: account_control_outbox; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_outbox (id, op, record_key, record, actor, written_at, expected_hash, trace_context) FROM stdin;
\.


--
-- Data for Name: account_control_overwritten; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_overwritten (evidence, finding, content) FROM stdin;
\.


--
-- Data for Name: account_control_replica; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.account_control_replica (id, report, seen_at, quarantine, quarantined_at) FROM stdin;
lake-writer	{"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"state":"live","streaming":true,"quarantines":0,"audit":true,"lake":{"frontier":{"epoch":1,"version":7,"hash":"af86bde70ec9c917feee98d026e2a3db693d352985911b179db3388a41b0490b"},"deltaVersion":0,"lagSeconds":0.01654585599999973,"deadLetters":0}}	2026-12-31 00:51:41.881953+00	\N	\N
gateway	{"position":{"epoch":1,"version":8,"hash":"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360"},"state":"live","streaming":true,"quarantines":0,"audit":true}	2026-12-31 00:51:42.385555+00	\N	\N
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

COPY public.account_source_epoch (singleton, epoch, version, hash, epoch_start, origin, term, lineage, superseded_by, latest_sum, sum_offset, sequenced_id, outbox_floor, journal_floor, base_sum, erased_through, archived) FROM stdin;
1	1	8	f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360	1	77c2f11d-904e-465f-8e26-c90e7759c5ef	0	3c3897f828b8af54	\N	232608469308841	0	8	0	0	0	0	\N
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
-- Data for Name: risk_control_capture; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_capture (singleton, stamp, gap_id, gap_reason) FROM stdin;
1	\N	\N	\N
\.


--
-- Data for Name: risk_control_cursor; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_cursor (store, state, changed_at) FROM stdin;
table	{"store":"table","revision":1,"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:45.10187+00
stream	{"store":"stream","revision":1,"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:45.11522+00
lake	{"store":"lake","revision":1,"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"sweep":{},"lagSeconds":0,"deltaVersion":1}	2026-12-31 00:51:45.137549+00
replica:gateway	{"store":"replica:gateway","revision":1,"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:45.166979+00
	{"succeededAt":"2026-12-31T00:51:45.170Z","uncovered":[]}	2026-12-31 00:51:45.171342+00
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
1	policy	{"actor":"anonymous","kind":"policy","maxAttempts":3,"number":1,"time":"2026-12-31T00:51:45.101Z"}	3e172453f86b483fab8fb448493863fd7333eeeaae2721082d3c15a1f2d04927
2	run	{"actor":"anonymous","findings":[],"from":{"epoch":1,"hash":"0000000000000000000000000000000000000000000000000000000000000000","version":0},"full":false,"keys":1,"kind":"run","number":2,"seal":"7b82f3ea4dea20767028317d1f12b7d6c98fb5e37d59146bfcefef16d430fb30","store":"table","time":"2026-12-31T00:51:45.101Z","to":{"epoch":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a","version":1}}	cfd2ca704a563487cb63714d37c4aedc8911cee5845e8198843c611def07906e
3	run	{"actor":"anonymous","deltaVersion":1,"findings":[],"from":{"epoch":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a","version":1},"full":false,"keys":1,"kind":"run","number":3,"seal":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","store":"lake","time":"2026-12-31T00:51:45.134Z","to":{"epoch":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a","version":1}}	9f4b9ec4e7815f7e63be6f99683be6dff7a63325138c831a5ee1a478ed0219d9
\.


--
-- Data for Name: risk_control_finding; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_finding (id, store, class, status, state) FROM stdin;
\.


--
-- Data for Name: risk_control_first_start; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_first_start (singleton, adopted_through, finished, mapping) FROM stdin;
1	\N	t	{"fingerprint":{"rules":1,"table":"risk_controls","key":"control_key text text","fields":{"accountId":"account_id bigint integer as number","ticker":"ticker text text","enabled":"enabled boolean boolean","halted":"halted boolean boolean","disableReason":"disable_reason text text","haltReason":"halt_reason text text"},"schema":"4dfff2d4b563ee1e0cf41b4435e3c4254a6bfd33b42768b9198e986b7b941593"}}
\.


--
-- Data for Name: risk_control_journal; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_journal (version, epoch, op, record_key, record, digest, hash, actor, written_at, trace_context, ends_cut) FROM stdin;
1	1	put	security:IBM	{"enabled":true,"halted":true,"ticker":"IBM"}	ba6c3d6df48c07cc35aa7f53294b80e4467168b16ea6d2bfbe68f8e454c602c7	b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a	operator	2026-12-31 00:51:41.83+00	\N	\N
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
table	2	0
engine	1	0
engine	2	2
engine	3	0
engine	4	0
engine	5	0
engine	6	0
engine	7	0
\.


--
-- Data for Name: risk_control_outbox; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_outbox (id, op, record_key, record, actor, written_at, expected_hash, trace_context) FROM stdin;
\.


--
-- Data for Name: risk_control_overwritten; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_overwritten (evidence, finding, content) FROM stdin;
\.


--
-- Data for Name: risk_control_replica; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_control_replica (id, report, seen_at, quarantine, quarantined_at) FROM stdin;
lake-writer	{"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"state":"live","streaming":true,"quarantines":0,"audit":true,"lake":{"frontier":{"epoch":1,"version":0,"hash":"0000000000000000000000000000000000000000000000000000000000000000"},"deltaVersion":0,"lagSeconds":0.0362818129999996,"deadLetters":0}}	2026-12-31 00:51:42.185382+00	\N	\N
gateway	{"position":{"epoch":1,"version":1,"hash":"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a"},"state":"live","streaming":true,"quarantines":0,"audit":true}	2026-12-31 00:51:43.196136+00	\N	\N
\.


--
-- Data for Name: risk_controls; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_controls (control_key, account_id, ticker, enabled, halted, disable_reason, halt_reason) FROM stdin;
security:IBM	\N	IBM	t	t	\N	\N
\.


--
-- Data for Name: risk_source_epoch; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.risk_source_epoch (singleton, epoch, version, hash, epoch_start, origin, term, lineage, superseded_by, latest_sum, sum_offset, sequenced_id, outbox_floor, journal_floor, base_sum, erased_through, archived) FROM stdin;
1	1	1	b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a	1	d78d947a-8269-45bf-9702-333f0177ad99	0	3c3897f828b8af54	\N	278356023348600	0	1	0	0	0	0	\N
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
1	20
\.


--
-- Data for Name: stocks_control_capture; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_capture (singleton, stamp, gap_id, gap_reason) FROM stdin;
1	\N	\N	\N
\.


--
-- Data for Name: stocks_control_cursor; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_cursor (store, state, changed_at) FROM stdin;
table	{"store":"table","revision":1,"position":{"epoch":2,"version":20,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:44.929205+00
stream	{"store":"stream","revision":1,"position":{"epoch":2,"version":20,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:44.966329+00
lake	{"store":"lake","revision":1,"position":{"epoch":2,"version":20,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af"},"sweep":{},"lagSeconds":0,"deltaVersion":10}	2026-12-31 00:51:44.994557+00
replica:gateway	{"store":"replica:gateway","revision":1,"position":{"epoch":2,"version":20,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:45.01528+00
	{"succeededAt":"2026-12-31T00:51:45.018Z","uncovered":[]}	2026-12-31 00:51:45.020119+00
\.


--
-- Data for Name: stocks_control_dead_letter; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_dead_letter (version, reason, op, record_key, record, actor, written_at) FROM stdin;
20	companyName: Invalid input: expected string, received undefined	put	MS	{"ticker":"MS"}	controlfeed	2026-12-31 00:51:43.275204+00
\.


--
-- Data for Name: stocks_control_evidence; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_evidence (number, kind, content, hash) FROM stdin;
1	epoch	{"actor":"anonymous","from":{"epoch":1,"hash":"d5244079d36add810b122de6c8ec9090b2d907590e3c704a1185825ab461edf4","version":18},"kind":"epoch","number":1,"reason":"no reason was given","time":"2026-12-31T00:51:43.021Z","to":{"epoch":2,"hash":"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e","version":19}}	33d5403bca28200b20c4f7f62bd97f5f2c93751e416719e8f50be33a53f00428
2	policy	{"actor":"anonymous","kind":"policy","maxAttempts":3,"number":2,"time":"2026-12-31T00:51:44.928Z"}	9d8804b75a06efcee5d1c13a81e5b3b3362f10fc49406a0c0b472993b9cb3073
3	run	{"actor":"anonymous","findings":[{"attempts":0,"changed":"2026-12-31T00:51:44.928Z","class":"digest-mismatch","columns":[{"column":"company_name","field":"companyName"}],"detail":"the row's content is not that of version 6","entry":{"hash":"b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47","version":6},"firstSeen":"2026-12-31T00:51:44.928Z","id":"ef392b3c89a0a33f","key":"GS","repairing":false,"source":"security","status":"open","store":"table"},{"attempts":1,"changed":"2026-12-31T00:51:44.928Z","class":"dead-lettered","detail":"the source set the change at version 20 aside","entry":{"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af","version":20},"firstSeen":"2026-12-31T00:51:44.928Z","id":"97ea84b835e0c64f","key":"MS","repairing":false,"source":"security","status":"open","store":"table"}],"from":{"epoch":1,"hash":"0000000000000000000000000000000000000000000000000000000000000000","version":0},"full":false,"keys":11,"kind":"run","number":3,"seal":"654ab4bbc7147b6abbb09e0d6407549b7e76575909742af7fb96f0d01995a04b","store":"table","time":"2026-12-31T00:51:44.928Z","to":{"epoch":2,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af","version":20}}	9d990da21744d71168a12a57c283a916649adbb65a29dae68f95fbafab222301
4	re-fold	{"actor":"anonymous","finding":{"attempts":1,"changed":"2026-12-31T00:51:44.949Z","class":"digest-mismatch","columns":[{"column":"company_name","field":"companyName"}],"detail":"the row's content is not that of version 6","entry":{"hash":"b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47","version":6},"firstSeen":"2026-12-31T00:51:44.928Z","id":"ef392b3c89a0a33f","key":"GS","repairing":false,"source":"security","status":"repaired","store":"table"},"kind":"re-fold","number":4,"rowsDigest":"1cc36537887a8249beef6ad7a6d9ce064ccbc7c15e51ba502cecd7354c974632","time":"2026-12-31T00:51:44.949Z"}	09e9ad864f973820a4151dad2373bafe6d9f68a1c961f01b5ab89bd46eee2a72
5	run	{"actor":"anonymous","deltaVersion":10,"findings":[],"from":{"epoch":2,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af","version":20},"full":false,"keys":11,"kind":"run","number":5,"seal":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","store":"lake","time":"2026-12-31T00:51:44.993Z","to":{"epoch":2,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af","version":20}}	8c513459980647fa4c34f1a35e56b8ab7f924744afaa957dede0555931706cef
\.


--
-- Data for Name: stocks_control_finding; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_finding (id, store, class, status, state) FROM stdin;
97ea84b835e0c64f	table	dead-lettered	open	{"class":"dead-lettered","key":"MS","detail":"the source set the change at version 20 aside","entry":{"version":20,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af"},"id":"97ea84b835e0c64f","source":"security","store":"table","status":"open","attempts":1,"repairing":false,"firstSeen":"2026-12-31T00:51:44.928Z","changed":"2026-12-31T00:51:44.928Z"}
ef392b3c89a0a33f	table	digest-mismatch	repaired	{"class":"digest-mismatch","key":"GS","detail":"the row's content is not that of version 6: company_name is \\"By hand\\" in the table and \\"Goldman Sachs\\" in the journal","columns":[{"column":"company_name","field":"companyName","table":"By hand","journal":"Goldman Sachs"}],"entry":{"version":6,"hash":"b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47"},"id":"ef392b3c89a0a33f","source":"security","store":"table","status":"repaired","attempts":1,"repairing":false,"firstSeen":"2026-12-31T00:51:44.928Z","changed":"2026-12-31T00:51:44.949Z","overwritten":{"record":{"ticker":"GS","companyName":"By hand"}}}
\.


--
-- Data for Name: stocks_control_first_start; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_first_start (singleton, adopted_through, finished, mapping) FROM stdin;
1	\N	t	{"fingerprint":{"rules":1,"table":"stocks","key":"ticker character varying(32) text","fields":{"ticker":"ticker character varying(32) text","companyName":"company_name character varying(512) text \\"\\""},"schema":"3bb06eb26b68a7b3c8db1be629afe7bcfec9e92b68a0620f136f937dc563108b"}}
\.


--
-- Data for Name: stocks_control_journal; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_journal (version, epoch, op, record_key, record, digest, hash, actor, written_at, trace_context, ends_cut) FROM stdin;
1	1	put	AAPL	{"companyName":"Apple","ticker":"AAPL"}	cd34b7f1c7f12c63a4aad7f62ead2e2500ec74dc5553ee3b88a43651faa41aec	579a4f69d7ed167aff7d982821fceab8bea66556fcf01226b8c17ed4191c5a89	seed	2026-12-31 00:51:40.797+00	\N	\N
2	1	put	AMZN	{"companyName":"Amazon","ticker":"AMZN"}	d99f0fc428ab39a6a427d7f0f0c624bea31de64f8bf468b7e6dc5bcc35aaf2e1	2abaa6c2968d59c2fcf52ca523b1bb6f342b742f45548e74aa143a36f694cbbd	seed	2026-12-31 00:51:40.797+00	\N	\N
3	1	put	BAC	{"companyName":"Bank of America","ticker":"BAC"}	826d2e1bd3fca080a0d9f3487bbf6c38176641f8bc93f71859ec717bd7d6802a	de96003e9a4f3a77656e42eb99daf1c54850a8cf077b60636d98a19a1f0266d3	seed	2026-12-31 00:51:40.797+00	\N	\N
4	1	put	BRK.B	{"companyName":"Berkshire Hathaway","ticker":"BRK.B"}	a703fc998a81a83a8b247e6282f1d73f5b3d8c10b177eae3c48d1a709fc1d68c	659f93ef7aba57a3551e481adbcd31f5d21e17b94973d60fea83318bcb8cdfb0	seed	2026-12-31 00:51:40.797+00	\N	\N
5	1	put	C	{"companyName":"Citigroup","ticker":"C"}	f8f88becc4cfbbd7931e28d7f4733e105bc8e38eec317dd5a141adf180d034e5	0a2812523c808a38b2eca382b575e17543295b8152782e69d8947ec02c31d6de	seed	2026-12-31 00:51:40.797+00	\N	\N
6	1	put	GS	{"companyName":"Goldman Sachs","ticker":"GS"}	3c0da0bda7c801dccdda9928c001e79c932c088fd77a93fc72159df8f77c7a18	b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47	seed	2026-12-31 00:51:40.797+00	\N	\N
7	1	put	IBM	{"companyName":"International Business Machines","ticker":"IBM"}	ae309584561fd0ee1c2f9bc4e306c4602d7db7bdff173273b267dcf036868360	b4dffd2c5477b0698334ac3da225245d8b286095db4235c9afae32fab8387d60	seed	2026-12-31 00:51:40.797+00	\N	\N
8	1	put	JPM	{"companyName":"JPMorgan Chase","ticker":"JPM"}	499f964bc7d01f7dd02561987feb1fd36edd7f7d33a95e1898a32262f607680a	9ab8080f4d5c8099fb0748126de6bd0c13bfa0036a10b645b2337917ed534efe	seed	2026-12-31 00:51:40.797+00	\N	\N
9	1	put	MS	{"companyName":"Morgan Stanley","ticker":"MS"}	b8331b607a42240e5b2f4490901cec63f6a65571affaa9658337bd43a933f9e3	b48278d6fbf74fdec864e4fc20a2073a330ec995ceb82c419717f51a989e8e84	seed	2026-12-31 00:51:40.797+00	\N	\N
10	1	put	MSFT	{"companyName":"Microsoft","ticker":"MSFT"}	a7ea1dc9ca200981b779822294c66c4d53fff96718a6a965fb9669ebec1986e4	ab1134d40d591bfa878a52022644fe9f700ce03ebea33e265519c9cdf6caa72f	seed	2026-12-31 00:51:40.797+00	\N	\N
11	1	put	BRK/A	{"companyName":"Name 0 😀","ticker":"BRK/A"}	770212dd5764508dfd34daa13f7e581b1dc668de93ece2fdf56fb41864cdc852	7fba413d0b2d254b1b931e9a4acb5c275177cdec153c7a07392e73cde11a593d	anonymous	2026-12-31 00:51:42.046+00	\N	\N
12	1	put	BRK/A	{"companyName":"Name 1 😀","ticker":"BRK/A"}	386f34de34f5543481b6b8d3a52e5a612611b13b57218774e5da0aa4f97d365d	4a9a2a959eb3ce0b9d863b7d7dc4705b85d61fdc9875f500f3624cb38881db53	anonymous	2026-12-31 00:51:42.11+00	\N	\N
13	1	put	BRK/A	{"companyName":"Name 2 😀","ticker":"BRK/A"}	919f49667c6a5298df19a49eb88d6f9308b787badf93746bfcc730c8139e0c97	86479d0dd9a290acff1f1d07b1cb43c06d8b6f194341ea246e22584e9a2e17e7	anonymous	2026-12-31 00:51:42.175+00	\N	\N
14	1	put	BRK/A	{"companyName":"Name 3 😀","ticker":"BRK/A"}	c87a9da2b436dfc9d35359d2c33d4f33250b316711751de20b9c2e15560c95b6	10282c53a27e70fe88e7ec592ed812107feea17734ff446465e4aacc80a13908	anonymous	2026-12-31 00:51:42.253+00	\N	\N
15	1	put	BRK/A	{"companyName":"Name 4 😀","ticker":"BRK/A"}	8208d16edf9e2129b31554b0141395e1fff344e8ea7ba46a46b585dda7c1ebe8	d32e8910f9cbbe5b287c80e986e4ea2ff85f329ce979df516df8854f2d4f79c6	anonymous	2026-12-31 00:51:42.312+00	\N	\N
16	1	put	BRK/A	{"companyName":"Name 5 😀","ticker":"BRK/A"}	60c6dc35dcd0c5b922402adfc3cfb2f03b34d5d389b8274a3f11843157efbe62	35f495efcb3556725d5836120ace2ec6c6f4207e80b2175ad41e5e8beaf4194a	anonymous	2026-12-31 00:51:42.374+00	\N	\N
17	1	put	BRK/A	{"companyName":"Name 6 😀","ticker":"BRK/A"}	cdae2a1631e330a4cc6329688f51768abd8a4b5091100a162f9c3e38e3dcb4af	45a96adc87392daa91483c1b0a4437063154a35df8a14dfa1e347837845db5ad	anonymous	2026-12-31 00:51:42.441+00	\N	\N
18	1	delete	C	\N		d5244079d36add810b122de6c8ec9090b2d907590e3c704a1185825ab461edf4	anonymous	2026-12-31 00:51:42.503+00	\N	\N
19	2	epoch		\N		e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e	anonymous	2026-12-31 00:51:43.021+00	\N	\N
20	2	skip	MS	\N		689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af	controlfeed	2026-12-31 00:51:43.275+00	\N	\N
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
MS	20	skip	\N	
\.


--
-- Data for Name: stocks_control_migration; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_migration (track, step, oldest_code) FROM stdin;
table	1	0
engine	1	0
engine	2	2
engine	3	0
engine	4	0
engine	5	0
engine	6	0
engine	7	0
\.


--
-- Data for Name: stocks_control_outbox; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_outbox (id, op, record_key, record, actor, written_at, expected_hash, trace_context) FROM stdin;
\.


--
-- Data for Name: stocks_control_overwritten; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_overwritten (evidence, finding, content) FROM stdin;
4	ef392b3c89a0a33f	{"salt":"76c14380211288094e2de509f44e7e84","rows":[{"ticker":"GS","company_name":"By hand"}]}
\.


--
-- Data for Name: stocks_control_replica; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_replica (id, report, seen_at, quarantine, quarantined_at) FROM stdin;
lake-writer	{"position":{"epoch":2,"version":19,"hash":"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e"},"state":"live","streaming":true,"quarantines":1,"audit":true,"lake":{"frontier":{"epoch":1,"version":18,"hash":"d5244079d36add810b122de6c8ec9090b2d907590e3c704a1185825ab461edf4"},"deltaVersion":8,"lagSeconds":0.00798042499999974,"deadLetters":0}}	2026-12-31 00:51:43.227333+00	{"reason":"epoch-change","detail":"version 19 of epoch 2 (e72efe74) does not fit version 18 of epoch 1 (d5244079)","message":"{\\"epoch\\":2,\\"version\\":19,\\"op\\":\\"epoch\\",\\"key\\":\\"\\",\\"hash\\":\\"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e\\",\\"origin\\":\\"6bf37c2dc70bc0e9\\",\\"digest\\":\\"\\"}","quarantines":1}	2026-12-31 00:51:43.230951+00
gateway	{"position":{"epoch":2,"version":20,"hash":"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af"},"state":"live","streaming":true,"quarantines":1,"audit":true}	2026-12-31 00:51:44.238217+00	{"reason":"epoch-change","detail":"version 19 of epoch 2 (e72efe74) does not fit version 18 of epoch 1 (d5244079)","message":"{\\"epoch\\":2,\\"version\\":19,\\"op\\":\\"epoch\\",\\"key\\":\\"\\",\\"hash\\":\\"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e\\",\\"origin\\":\\"6bf37c2dc70bc0e9\\",\\"digest\\":\\"\\"}","quarantines":1}	2026-12-31 00:51:43.229417+00
\.


--
-- Data for Name: stocks_source_epoch; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_source_epoch (singleton, epoch, version, hash, epoch_start, origin, term, lineage, superseded_by, latest_sum, sum_offset, sequenced_id, outbox_floor, journal_floor, base_sum, erased_through, archived) FROM stdin;
1	2	20	689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af	19	8b1b2819-09c2-4aaf-80ef-e4936cb59a6d	1798678303021	3c3897f828b8af54	\N	156942809816575	0	19	0	0	0	0	\N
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

SELECT pg_catalog.setval('public.stocks_control_outbox_id_seq', 19, true);


--
-- Name: account_control_backlog account_control_backlog_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_backlog
    ADD CONSTRAINT account_control_backlog_pkey PRIMARY KEY (singleton);


--
-- Name: account_control_capture account_control_capture_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_capture
    ADD CONSTRAINT account_control_capture_pkey PRIMARY KEY (singleton);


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
-- Name: account_control_overwritten account_control_overwritten_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.account_control_overwritten
    ADD CONSTRAINT account_control_overwritten_pkey PRIMARY KEY (evidence);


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
-- Name: risk_control_capture risk_control_capture_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_capture
    ADD CONSTRAINT risk_control_capture_pkey PRIMARY KEY (singleton);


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
-- Name: risk_control_overwritten risk_control_overwritten_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.risk_control_overwritten
    ADD CONSTRAINT risk_control_overwritten_pkey PRIMARY KEY (evidence);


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
-- Name: stocks_control_capture stocks_control_capture_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_capture
    ADD CONSTRAINT stocks_control_capture_pkey PRIMARY KEY (singleton);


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
-- Name: stocks_control_overwritten stocks_control_overwritten_pkey; Type: CONSTRAINT; Schema: public; Owner: controlfeed
--

ALTER TABLE ONLY public.stocks_control_overwritten
    ADD CONSTRAINT stocks_control_overwritten_pkey PRIMARY KEY (evidence);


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
-- Name: account_control_overwritten_by_finding; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX account_control_overwritten_by_finding ON public.account_control_overwritten USING btree (finding, evidence);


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
-- Name: risk_control_overwritten_by_finding; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX risk_control_overwritten_by_finding ON public.risk_control_overwritten USING btree (finding, evidence);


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
-- Name: stocks_control_overwritten_by_finding; Type: INDEX; Schema: public; Owner: controlfeed
--

CREATE INDEX stocks_control_overwritten_by_finding ON public.stocks_control_overwritten USING btree (finding, evidence);


--
-- PostgreSQL database dump complete
--

\unrestrict 1josoGhoHF7KgCWgqkB0o2SdrjdKMTUsVDNifTFnzXH1H5dXd1Ahf2PvYeY59in

