--
-- PostgreSQL database dump
--

\restrict 60r4NFm7pNirmQCKcBnq4mGNcvIa8PNde53iSkDvQVgUkdmYRTZqJlrKcYlctV8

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
SET default_tablespace = '';

SET default_table_access_method = heap;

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
-- Data for Name: stocks; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks (ticker, company_name) FROM stdin;
AAPL	Apple
AMZN	Amazon
BAC	Bank of America
BRK.B	Berkshire Hathaway
C	Citigroup
GS	Goldman Sachs
IBM	International Business Machines
JPM	JPMorgan Chase
MS	Morgan Stanley
MSFT	Microsoft
BRK/A	Name 2 😀
\.


--
-- Data for Name: stocks_control_backlog; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_backlog (singleton, published) FROM stdin;
1	16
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
table	{"store":"table","revision":1,"position":{"epoch":1,"version":16,"hash":"59a3a57d1f7263edcc87d7812df6cfee2289c38fb6f0d04ad39f27f763713218"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:53.892157+00
stream	{"store":"stream","revision":1,"position":{"epoch":1,"version":16,"hash":"59a3a57d1f7263edcc87d7812df6cfee2289c38fb6f0d04ad39f27f763713218"},"sweep":{},"lagSeconds":0}	2026-12-31 00:51:53.925003+00
	{"succeededAt":"2026-12-31T00:51:53.935Z","uncovered":[]}	2026-12-31 00:51:53.935916+00
\.


--
-- Data for Name: stocks_control_dead_letter; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_dead_letter (version, reason, op, record_key, record, actor, written_at) FROM stdin;
\.


--
-- Data for Name: stocks_control_evidence; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_evidence (number, kind, content, hash) FROM stdin;
3	run	{"actor":"anonymous","findings":[],"from":{"epoch":1,"hash":"0000000000000000000000000000000000000000000000000000000000000000","version":0},"full":false,"keys":12,"kind":"run","number":3,"seal":"e8df128cc871928a055861e8ccc81e33bd3e44948da66ef8bc86b585a93f37da","store":"table","time":"2026-12-31T00:51:53.891Z","to":{"epoch":1,"hash":"59a3a57d1f7263edcc87d7812df6cfee2289c38fb6f0d04ad39f27f763713218","version":16}}	787d3a6cf83c00f242ec4aaf497ad797942f4106971c221404f2df01930db2b9
4	prune	{"actor":"anonymous","archived":{"evidence":{"hash":"0000000000000000000000000000000000000000000000000000000000000000","id":"0000000000000000","last":0},"journal":{"hash":"0000000000000000000000000000000000000000000000000000000000000000","id":"0000000000000000","last":0},"location":"/tmp/controlfeed-test-N4K1p1"},"kind":"prune","number":4,"reason":"no reason was given","time":"2026-12-31T00:51:54.579Z"}	956e19d265923e50a63279925a26e14abf8793badde8379c2aad0819df926e2a
5	prune	{"actor":"anonymous","archived":{"evidence":{"hash":"0000000000000000000000000000000000000000000000000000000000000000","id":"0000000000000000","last":0},"journal":{"hash":"b4fe770cea12d7292c1994a0d0cfd80d9b3911215eeaae3abd3c72243e6989dc","id":"e7ac3202b4ce3b2b","last":15},"location":"/tmp/controlfeed-test-N4K1p1"},"kind":"prune","number":5,"reason":"no reason was given","time":"2026-12-31T00:51:54.659Z"}	c03a847a80f521bfc3c0374c57f6a78553ce0279538a80cfe77e59af883f561d
6	prune	{"actor":"anonymous","archived":{"evidence":{"hash":"787d3a6cf83c00f242ec4aaf497ad797942f4106971c221404f2df01930db2b9","id":"9151d1e9906489cb","last":3},"journal":{"hash":"b4fe770cea12d7292c1994a0d0cfd80d9b3911215eeaae3abd3c72243e6989dc","id":"e7ac3202b4ce3b2b","last":15},"location":"/tmp/controlfeed-test-N4K1p1"},"kind":"prune","number":6,"reason":"no reason was given","time":"2026-12-31T00:51:54.729Z"}	9eb74bf453c74b500be4cc7e3390e28307df666f9232716cabf2c4674b355ccb
\.


--
-- Data for Name: stocks_control_finding; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_finding (id, store, class, status, state) FROM stdin;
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
1	1	put	AAPL	{"companyName":"Apple","ticker":"AAPL"}	cd34b7f1c7f12c63a4aad7f62ead2e2500ec74dc5553ee3b88a43651faa41aec	579a4f69d7ed167aff7d982821fceab8bea66556fcf01226b8c17ed4191c5a89	seed	2026-12-31 00:51:52.23+00	\N	\N
2	1	put	AMZN	{"companyName":"Amazon","ticker":"AMZN"}	d99f0fc428ab39a6a427d7f0f0c624bea31de64f8bf468b7e6dc5bcc35aaf2e1	2abaa6c2968d59c2fcf52ca523b1bb6f342b742f45548e74aa143a36f694cbbd	seed	2026-12-31 00:51:52.23+00	\N	\N
3	1	put	BAC	{"companyName":"Bank of America","ticker":"BAC"}	826d2e1bd3fca080a0d9f3487bbf6c38176641f8bc93f71859ec717bd7d6802a	de96003e9a4f3a77656e42eb99daf1c54850a8cf077b60636d98a19a1f0266d3	seed	2026-12-31 00:51:52.23+00	\N	\N
4	1	put	BRK.B	{"companyName":"Berkshire Hathaway","ticker":"BRK.B"}	a703fc998a81a83a8b247e6282f1d73f5b3d8c10b177eae3c48d1a709fc1d68c	659f93ef7aba57a3551e481adbcd31f5d21e17b94973d60fea83318bcb8cdfb0	seed	2026-12-31 00:51:52.23+00	\N	\N
5	1	put	C	{"companyName":"Citigroup","ticker":"C"}	f8f88becc4cfbbd7931e28d7f4733e105bc8e38eec317dd5a141adf180d034e5	0a2812523c808a38b2eca382b575e17543295b8152782e69d8947ec02c31d6de	seed	2026-12-31 00:51:52.23+00	\N	\N
6	1	put	GS	{"companyName":"Goldman Sachs","ticker":"GS"}	3c0da0bda7c801dccdda9928c001e79c932c088fd77a93fc72159df8f77c7a18	b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47	seed	2026-12-31 00:51:52.23+00	\N	\N
7	1	put	IBM	{"companyName":"International Business Machines","ticker":"IBM"}	ae309584561fd0ee1c2f9bc4e306c4602d7db7bdff173273b267dcf036868360	b4dffd2c5477b0698334ac3da225245d8b286095db4235c9afae32fab8387d60	seed	2026-12-31 00:51:52.23+00	\N	\N
8	1	put	JPM	{"companyName":"JPMorgan Chase","ticker":"JPM"}	499f964bc7d01f7dd02561987feb1fd36edd7f7d33a95e1898a32262f607680a	9ab8080f4d5c8099fb0748126de6bd0c13bfa0036a10b645b2337917ed534efe	seed	2026-12-31 00:51:52.23+00	\N	\N
9	1	put	MS	{"companyName":"Morgan Stanley","ticker":"MS"}	b8331b607a42240e5b2f4490901cec63f6a65571affaa9658337bd43a933f9e3	b48278d6fbf74fdec864e4fc20a2073a330ec995ceb82c419717f51a989e8e84	seed	2026-12-31 00:51:52.23+00	\N	\N
10	1	put	MSFT	{"companyName":"Microsoft","ticker":"MSFT"}	a7ea1dc9ca200981b779822294c66c4d53fff96718a6a965fb9669ebec1986e4	ab1134d40d591bfa878a52022644fe9f700ce03ebea33e265519c9cdf6caa72f	seed	2026-12-31 00:51:52.23+00	\N	\N
15	1	put	BRK/A	{"companyName":"Name 1 😀","ticker":"BRK/A"}	386f34de34f5543481b6b8d3a52e5a612611b13b57218774e5da0aa4f97d365d	b4fe770cea12d7292c1994a0d0cfd80d9b3911215eeaae3abd3c72243e6989dc	anonymous	2026-12-31 00:51:52.267+00	\N	\N
16	1	put	BRK/A	{"companyName":"Name 2 😀","ticker":"BRK/A"}	919f49667c6a5298df19a49eb88d6f9308b787badf93746bfcc730c8139e0c97	59a3a57d1f7263edcc87d7812df6cfee2289c38fb6f0d04ad39f27f763713218	anonymous	2026-12-31 00:51:52.272+00	\N	\N
\.


--
-- Data for Name: stocks_control_latest; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_latest (record_key, version, op, record, digest) FROM stdin;
AAPL	1	put	{"companyName":"Apple","ticker":"AAPL"}	cd34b7f1c7f12c63a4aad7f62ead2e2500ec74dc5553ee3b88a43651faa41aec
AMZN	2	put	{"companyName":"Amazon","ticker":"AMZN"}	d99f0fc428ab39a6a427d7f0f0c624bea31de64f8bf468b7e6dc5bcc35aaf2e1
BAC	3	put	{"companyName":"Bank of America","ticker":"BAC"}	826d2e1bd3fca080a0d9f3487bbf6c38176641f8bc93f71859ec717bd7d6802a
BRK.B	4	put	{"companyName":"Berkshire Hathaway","ticker":"BRK.B"}	a703fc998a81a83a8b247e6282f1d73f5b3d8c10b177eae3c48d1a709fc1d68c
C	5	put	{"companyName":"Citigroup","ticker":"C"}	f8f88becc4cfbbd7931e28d7f4733e105bc8e38eec317dd5a141adf180d034e5
GS	6	put	{"companyName":"Goldman Sachs","ticker":"GS"}	3c0da0bda7c801dccdda9928c001e79c932c088fd77a93fc72159df8f77c7a18
IBM	7	put	{"companyName":"International Business Machines","ticker":"IBM"}	ae309584561fd0ee1c2f9bc4e306c4602d7db7bdff173273b267dcf036868360
JPM	8	put	{"companyName":"JPMorgan Chase","ticker":"JPM"}	499f964bc7d01f7dd02561987feb1fd36edd7f7d33a95e1898a32262f607680a
MS	9	put	{"companyName":"Morgan Stanley","ticker":"MS"}	b8331b607a42240e5b2f4490901cec63f6a65571affaa9658337bd43a933f9e3
MSFT	10	put	{"companyName":"Microsoft","ticker":"MSFT"}	a7ea1dc9ca200981b779822294c66c4d53fff96718a6a965fb9669ebec1986e4
BRK/A	16	put	{"companyName":"Name 2 😀","ticker":"BRK/A"}	919f49667c6a5298df19a49eb88d6f9308b787badf93746bfcc730c8139e0c97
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
engine	7	7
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
\.


--
-- Data for Name: stocks_control_replica; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_control_replica (id, report, seen_at, quarantine, quarantined_at) FROM stdin;
library	{"position":{"epoch":1,"version":16,"hash":"59a3a57d1f7263edcc87d7812df6cfee2289c38fb6f0d04ad39f27f763713218"},"state":"bootstrapping","streaming":false,"quarantines":0,"audit":true}	2026-12-31 00:51:54.803764+00	\N	\N
\.


--
-- Data for Name: stocks_source_epoch; Type: TABLE DATA; Schema: public; Owner: controlfeed
--

COPY public.stocks_source_epoch (singleton, epoch, version, hash, epoch_start, origin, term, lineage, superseded_by, latest_sum, sum_offset, sequenced_id, outbox_floor, journal_floor, base_sum, erased_through, archived) FROM stdin;
1	1	16	59a3a57d1f7263edcc87d7812df6cfee2289c38fb6f0d04ad39f27f763713218	1	a6e83db8-b58b-4e56-b37a-3d7bd37e0ab3	0	3c3897f828b8af54	\N	12339947302070	0	16	0	15	197729385599819	12	{"location":"/tmp/controlfeed-test-N4K1p1","journal":{"last":15,"hash":"b4fe770cea12d7292c1994a0d0cfd80d9b3911215eeaae3abd3c72243e6989dc","id":"e7ac3202b4ce3b2b"},"evidence":{"last":3,"hash":"787d3a6cf83c00f242ec4aaf497ad797942f4106971c221404f2df01930db2b9","id":"9151d1e9906489cb"}}
\.


--
-- Name: stocks_control_outbox_id_seq; Type: SEQUENCE SET; Schema: public; Owner: controlfeed
--

SELECT pg_catalog.setval('public.stocks_control_outbox_id_seq', 16, true);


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

\unrestrict 60r4NFm7pNirmQCKcBnq4mGNcvIa8PNde53iSkDvQVgUkdmYRTZqJlrKcYlctV8

