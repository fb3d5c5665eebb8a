/*M!999999\- enable the sandbox mode */ 
-- MariaDB dump 10.19  Distrib 10.11.19-MariaDB, for debian-linux-gnu (x86_64)
--
-- Host: 127.0.0.1    Database: test_1779b1ec84d9
-- ------------------------------------------------------
-- Server version	10.11.19-MariaDB-0+deb12u1

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET @OLD_CHARACTER_SET_RESULTS=@@CHARACTER_SET_RESULTS */;
/*!40101 SET @OLD_COLLATION_CONNECTION=@@COLLATION_CONNECTION */;
/*!40101 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
/*!40111 SET @OLD_SQL_NOTES=@@SQL_NOTES, SQL_NOTES=0 */;

--
-- Table structure for table `account_control_backlog`
--

DROP TABLE IF EXISTS `account_control_backlog`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_backlog` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `published` bigint(20) NOT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_backlog`
--

/*!40000 ALTER TABLE `account_control_backlog` DISABLE KEYS */;
INSERT INTO `account_control_backlog` VALUES
(1,8);
/*!40000 ALTER TABLE `account_control_backlog` ENABLE KEYS */;

--
-- Table structure for table `account_control_capture`
--

DROP TABLE IF EXISTS `account_control_capture`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_capture` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `stamp` varchar(64) DEFAULT NULL,
  `gap_id` varchar(64) DEFAULT NULL,
  `gap_reason` text DEFAULT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_capture`
--

/*!40000 ALTER TABLE `account_control_capture` DISABLE KEYS */;
INSERT INTO `account_control_capture` VALUES
(1,NULL,NULL,NULL);
/*!40000 ALTER TABLE `account_control_capture` ENABLE KEYS */;

--
-- Table structure for table `account_control_cursor`
--

DROP TABLE IF EXISTS `account_control_cursor`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_cursor` (
  `store` varbinary(160) NOT NULL,
  `state` mediumtext NOT NULL,
  `changed_at` datetime(6) NOT NULL,
  PRIMARY KEY (`store`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_cursor`
--

/*!40000 ALTER TABLE `account_control_cursor` DISABLE KEYS */;
INSERT INTO `account_control_cursor` VALUES
('','{\"succeededAt\":\"2026-12-31T00:51:51.016Z\",\"uncovered\":[]}','2026-12-31 00:51:51.018433'),
('lake','{\"store\":\"lake\",\"revision\":1,\"position\":{\"epoch\":1,\"version\":8,\"hash\":\"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360\"},\"sweep\":{},\"lagSeconds\":0,\"deltaVersion\":1}','2026-12-31 00:51:50.919239'),
('replica:gateway','{\"store\":\"replica:gateway\",\"revision\":1,\"position\":{\"epoch\":1,\"version\":8,\"hash\":\"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360\"},\"sweep\":{},\"lagSeconds\":0}','2026-12-31 00:51:51.002219'),
('stream','{\"store\":\"stream\",\"revision\":1,\"position\":{\"epoch\":1,\"version\":8,\"hash\":\"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360\"},\"sweep\":{},\"lagSeconds\":0}','2026-12-31 00:51:50.830949'),
('table','{\"store\":\"table\",\"revision\":1,\"position\":{\"epoch\":1,\"version\":8,\"hash\":\"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360\"},\"sweep\":{},\"lagSeconds\":0}','2026-12-31 00:51:50.795357');
/*!40000 ALTER TABLE `account_control_cursor` ENABLE KEYS */;

--
-- Table structure for table `account_control_dead_letter`
--

DROP TABLE IF EXISTS `account_control_dead_letter`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_dead_letter` (
  `version` bigint(20) NOT NULL,
  `reason` text NOT NULL,
  `op` text DEFAULT NULL,
  `record_key` longtext DEFAULT NULL,
  `record` longtext DEFAULT NULL,
  `actor` text DEFAULT NULL,
  `written_at` datetime(6) NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_dead_letter`
--

/*!40000 ALTER TABLE `account_control_dead_letter` DISABLE KEYS */;
/*!40000 ALTER TABLE `account_control_dead_letter` ENABLE KEYS */;

--
-- Table structure for table `account_control_evidence`
--

DROP TABLE IF EXISTS `account_control_evidence`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_evidence` (
  `number` bigint(20) NOT NULL,
  `kind` varchar(32) NOT NULL,
  `content` longtext NOT NULL,
  `hash` varchar(64) NOT NULL,
  PRIMARY KEY (`number`),
  KEY `by_kind` (`kind`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_evidence`
--

/*!40000 ALTER TABLE `account_control_evidence` DISABLE KEYS */;
INSERT INTO `account_control_evidence` VALUES
(1,'policy','{\"actor\":\"anonymous\",\"kind\":\"policy\",\"maxAttempts\":3,\"number\":1,\"time\":\"2026-12-31T00:51:50.793Z\"}','d4f556d129780f742684f06b20c959cb8f9ed6780b5e3750ff8a76b12e4451aa'),
(2,'run','{\"actor\":\"anonymous\",\"findings\":[],\"from\":{\"epoch\":1,\"hash\":\"0000000000000000000000000000000000000000000000000000000000000000\",\"version\":0},\"full\":false,\"keys\":8,\"kind\":\"run\",\"number\":2,\"seal\":\"13b871ee832aae6e2b34662c70284eaac54dbe4c010c1b4406a905cd7222a863\",\"store\":\"table\",\"time\":\"2026-12-31T00:51:50.793Z\",\"to\":{\"epoch\":1,\"hash\":\"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360\",\"version\":8}}','90ada555ec68a23cc9c97adac65856f12be348cb991ac3711b606c881466febe'),
(3,'run','{\"actor\":\"anonymous\",\"deltaVersion\":1,\"findings\":[],\"from\":{\"epoch\":1,\"hash\":\"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360\",\"version\":8},\"full\":false,\"keys\":8,\"kind\":\"run\",\"number\":3,\"seal\":\"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\",\"store\":\"lake\",\"time\":\"2026-12-31T00:51:50.918Z\",\"to\":{\"epoch\":1,\"hash\":\"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360\",\"version\":8}}','fa8380c4b58c4aeedfb64e2151bb65a2b878c3a4fa1fd3248fbeb537137817ab');
/*!40000 ALTER TABLE `account_control_evidence` ENABLE KEYS */;

--
-- Table structure for table `account_control_finding`
--

DROP TABLE IF EXISTS `account_control_finding`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_finding` (
  `id` varbinary(16) NOT NULL,
  `store` varbinary(160) NOT NULL,
  `class` varchar(32) NOT NULL,
  `status` varchar(16) NOT NULL,
  `state` longtext NOT NULL,
  PRIMARY KEY (`id`),
  KEY `by_status` (`status`,`store`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_finding`
--

/*!40000 ALTER TABLE `account_control_finding` DISABLE KEYS */;
/*!40000 ALTER TABLE `account_control_finding` ENABLE KEYS */;

--
-- Table structure for table `account_control_first_start`
--

DROP TABLE IF EXISTS `account_control_first_start`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_first_start` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `adopted_through` text DEFAULT NULL,
  `finished` tinyint(1) NOT NULL,
  `mapping` mediumtext DEFAULT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_first_start`
--

/*!40000 ALTER TABLE `account_control_first_start` DISABLE KEYS */;
INSERT INTO `account_control_first_start` VALUES
(1,NULL,1,'{\"fingerprint\":{\"rules\":1,\"table\":\"accounts\",\"key\":\"id bigint(20) integer as number\",\"fields\":{\"accountId\":\"id bigint(20) integer as number\",\"displayName\":\"displayname varchar(512) text \\\"\\\"\"},\"schema\":\"d19b6db93ec35c795d282f88c4c0ed423a503e634d7a4de65bc2d05c15a239e9\"}}');
/*!40000 ALTER TABLE `account_control_first_start` ENABLE KEYS */;

--
-- Table structure for table `account_control_journal`
--

DROP TABLE IF EXISTS `account_control_journal`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_journal` (
  `version` bigint(20) NOT NULL,
  `epoch` bigint(20) NOT NULL,
  `op` varchar(16) NOT NULL,
  `record_key` varbinary(255) NOT NULL,
  `record` mediumtext DEFAULT NULL,
  `digest` varchar(64) NOT NULL,
  `hash` varchar(64) NOT NULL,
  `actor` varchar(255) NOT NULL,
  `written_at` datetime(6) NOT NULL,
  `trace_context` text DEFAULT NULL,
  `ends_cut` smallint(6) DEFAULT NULL,
  PRIMARY KEY (`version`),
  KEY `by_key` (`record_key`,`version`),
  KEY `by_time` (`written_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_journal`
--

/*!40000 ALTER TABLE `account_control_journal` DISABLE KEYS */;
INSERT INTO `account_control_journal` VALUES
(1,1,'put','10031','{\"accountId\":10031,\"displayName\":\"Internal Trading Book\"}','a91cbf752722da670ece2e180cbb4c15ce0d54726cb3368b79d010106911d007','325234cfb99f164f60354999e2ba751f8a457a3218169402a8726fd69d7187e0','seed','2026-12-31 00:51:46.371000',NULL,NULL),
(2,1,'put','11413','{\"accountId\":11413,\"displayName\":\"Private Clients Fund TTXX\"}','cce81927d55a7215adfd175ea91e5d9ed8044864045931abbd73f9811c5dc2f6','066f702d4127c7a4abd368edd7d29a66bf04ffe2452a258b2ddbaba46807f269','seed','2026-12-31 00:51:46.371000',NULL,NULL),
(3,1,'put','22214','{\"accountId\":22214,\"displayName\":\"Test Account 20\"}','25a4f4338de2cd326bf0e95cb9538257b81bff1ca133dfc8c41a27cc665fa6e7','211598e0344113c8891d1a0ed018aba215cf64b4747fade67020d8d753accaf8','seed','2026-12-31 00:51:46.371000',NULL,NULL),
(4,1,'put','42422','{\"accountId\":42422,\"displayName\":\"Algo Execution Partners\"}','d8a6632f62c95339f343a51e4d728b4e2358c0436874e6ff14d5f393b212b290','73e848f58d064eb8696f93c6f51f45122cfd9f08c24fcd8706a396c141ea3f32','seed','2026-12-31 00:51:46.371000',NULL,NULL),
(5,1,'put','44044','{\"accountId\":44044,\"displayName\":\"Trading Account 1\"}','11a0c543120fccf0b3ff43f848ee69f1b20bd0502310584d3a2a0ceac70f264a','8cd45373a7a8ad5f1a3486404fe9fd1975f8b784bf2563f19de1c1816f067f60','seed','2026-12-31 00:51:46.371000',NULL,NULL),
(6,1,'put','52355','{\"accountId\":52355,\"displayName\":\"Big Corporate Fund\"}','563db3455bea8994ad378cb6ce3ee413b053abebf81db9208cddc5c0b0dc1443','bd5effc14322e4ca17a251d4c6c541d45125db9bf95bc45924a7f9d7b246c05d','seed','2026-12-31 00:51:46.371000',NULL,NULL),
(7,1,'put','62654','{\"accountId\":62654,\"displayName\":\"Hedge Fund TXY1\"}','2d83cf8f364c37d44fb90211279de032ae4629edbbf5ce3cf265195ee3c89328','af86bde70ec9c917feee98d026e2a3db693d352985911b179db3388a41b0490b','seed','2026-12-31 00:51:46.371000',NULL,NULL),
(8,1,'put','65000','{\"accountId\":65000,\"displayName\":\"Zoë & Co\"}','fab96a8424b6a4b88d0da452be8418e3d25a6027186e6e26a9a55be822e508d5','f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360','anonymous','2026-12-31 00:51:47.258000',NULL,NULL);
/*!40000 ALTER TABLE `account_control_journal` ENABLE KEYS */;

--
-- Table structure for table `account_control_latest`
--

DROP TABLE IF EXISTS `account_control_latest`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_latest` (
  `record_key` varbinary(255) NOT NULL,
  `version` bigint(20) NOT NULL,
  `op` varchar(16) NOT NULL,
  `record` mediumtext DEFAULT NULL,
  `digest` varchar(64) NOT NULL,
  PRIMARY KEY (`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_latest`
--

/*!40000 ALTER TABLE `account_control_latest` DISABLE KEYS */;
INSERT INTO `account_control_latest` VALUES
('10031',1,'put','{\"accountId\":10031,\"displayName\":\"Internal Trading Book\"}','a91cbf752722da670ece2e180cbb4c15ce0d54726cb3368b79d010106911d007'),
('11413',2,'put','{\"accountId\":11413,\"displayName\":\"Private Clients Fund TTXX\"}','cce81927d55a7215adfd175ea91e5d9ed8044864045931abbd73f9811c5dc2f6'),
('22214',3,'put','{\"accountId\":22214,\"displayName\":\"Test Account 20\"}','25a4f4338de2cd326bf0e95cb9538257b81bff1ca133dfc8c41a27cc665fa6e7'),
('42422',4,'put','{\"accountId\":42422,\"displayName\":\"Algo Execution Partners\"}','d8a6632f62c95339f343a51e4d728b4e2358c0436874e6ff14d5f393b212b290'),
('44044',5,'put','{\"accountId\":44044,\"displayName\":\"Trading Account 1\"}','11a0c543120fccf0b3ff43f848ee69f1b20bd0502310584d3a2a0ceac70f264a'),
('52355',6,'put','{\"accountId\":52355,\"displayName\":\"Big Corporate Fund\"}','563db3455bea8994ad378cb6ce3ee413b053abebf81db9208cddc5c0b0dc1443'),
('62654',7,'put','{\"accountId\":62654,\"displayName\":\"Hedge Fund TXY1\"}','2d83cf8f364c37d44fb90211279de032ae4629edbbf5ce3cf265195ee3c89328'),
('65000',8,'put','{\"accountId\":65000,\"displayName\":\"Zoë & Co\"}','fab96a8424b6a4b88d0da452be8418e3d25a6027186e6e26a9a55be822e508d5');
/*!40000 ALTER TABLE `account_control_latest` ENABLE KEYS */;

--
-- Table structure for table `account_control_migration`
--

DROP TABLE IF EXISTS `account_control_migration`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_migration` (
  `track` varchar(32) NOT NULL,
  `step` int(11) NOT NULL,
  `oldest_code` int(11) NOT NULL,
  PRIMARY KEY (`track`,`step`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_migration`
--

/*!40000 ALTER TABLE `account_control_migration` DISABLE KEYS */;
INSERT INTO `account_control_migration` VALUES
('engine',1,0),
('engine',2,2),
('engine',3,0),
('engine',4,0),
('engine',5,0),
('engine',6,0),
('engine',7,0),
('table',1,0),
('table',2,0);
/*!40000 ALTER TABLE `account_control_migration` ENABLE KEYS */;

--
-- Table structure for table `account_control_outbox`
--

DROP TABLE IF EXISTS `account_control_outbox`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_outbox` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `op` text DEFAULT NULL,
  `record_key` longtext DEFAULT NULL,
  `record` longtext DEFAULT NULL,
  `actor` text DEFAULT substring_index(current_user(),'@',1),
  `written_at` datetime(6) NOT NULL DEFAULT utc_timestamp(6),
  `expected_hash` varchar(64) DEFAULT NULL,
  `trace_context` text DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=9 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_outbox`
--

/*!40000 ALTER TABLE `account_control_outbox` DISABLE KEYS */;
/*!40000 ALTER TABLE `account_control_outbox` ENABLE KEYS */;

--
-- Table structure for table `account_control_overwritten`
--

DROP TABLE IF EXISTS `account_control_overwritten`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_overwritten` (
  `evidence` bigint(20) NOT NULL,
  `finding` varbinary(16) NOT NULL,
  `content` longtext NOT NULL,
  PRIMARY KEY (`evidence`),
  KEY `by_finding` (`finding`,`evidence`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_overwritten`
--

/*!40000 ALTER TABLE `account_control_overwritten` DISABLE KEYS */;
/*!40000 ALTER TABLE `account_control_overwritten` ENABLE KEYS */;

--
-- Table structure for table `account_control_replica`
--

DROP TABLE IF EXISTS `account_control_replica`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_control_replica` (
  `id` varbinary(128) NOT NULL,
  `report` text NOT NULL,
  `seen_at` datetime(6) NOT NULL,
  `quarantine` text DEFAULT NULL,
  `quarantined_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_control_replica`
--

/*!40000 ALTER TABLE `account_control_replica` DISABLE KEYS */;
INSERT INTO `account_control_replica` VALUES
('gateway','{\"position\":{\"epoch\":1,\"version\":8,\"hash\":\"f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360\"},\"state\":\"live\",\"streaming\":true,\"quarantines\":0,\"audit\":true}','2026-12-31 00:51:47.831564',NULL,NULL),
('lake-writer','{\"position\":{\"epoch\":1,\"version\":7,\"hash\":\"af86bde70ec9c917feee98d026e2a3db693d352985911b179db3388a41b0490b\"},\"state\":\"live\",\"streaming\":true,\"quarantines\":0,\"audit\":true,\"lake\":{\"frontier\":{\"epoch\":1,\"version\":7,\"hash\":\"af86bde70ec9c917feee98d026e2a3db693d352985911b179db3388a41b0490b\"},\"deltaVersion\":0,\"lagSeconds\":0.011350563999998484,\"deadLetters\":0}}','2026-12-31 00:51:47.315924',NULL,NULL);
/*!40000 ALTER TABLE `account_control_replica` ENABLE KEYS */;

--
-- Table structure for table `account_next_id`
--

DROP TABLE IF EXISTS `account_next_id`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_next_id` (
  `singleton` smallint(6) NOT NULL,
  `next_id` bigint(20) NOT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_next_id`
--

/*!40000 ALTER TABLE `account_next_id` DISABLE KEYS */;
INSERT INTO `account_next_id` VALUES
(1,65001);
/*!40000 ALTER TABLE `account_next_id` ENABLE KEYS */;

--
-- Table structure for table `account_source_epoch`
--

DROP TABLE IF EXISTS `account_source_epoch`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `account_source_epoch` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `epoch` bigint(20) NOT NULL,
  `version` bigint(20) NOT NULL,
  `hash` varchar(64) NOT NULL,
  `epoch_start` bigint(20) NOT NULL,
  `origin` varchar(64) NOT NULL,
  `term` bigint(20) NOT NULL DEFAULT 0,
  `lineage` varchar(64) DEFAULT NULL,
  `superseded_by` text DEFAULT NULL,
  `latest_sum` bigint(20) NOT NULL DEFAULT 0,
  `sum_offset` bigint(20) DEFAULT NULL,
  `sequenced_id` bigint(20) NOT NULL DEFAULT 0,
  `outbox_floor` bigint(20) NOT NULL DEFAULT 0,
  `journal_floor` bigint(20) NOT NULL DEFAULT 0,
  `base_sum` bigint(20) NOT NULL DEFAULT 0,
  `erased_through` bigint(20) NOT NULL DEFAULT 0,
  `archived` text DEFAULT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `account_source_epoch`
--

/*!40000 ALTER TABLE `account_source_epoch` DISABLE KEYS */;
INSERT INTO `account_source_epoch` VALUES
(1,1,8,'f9601396a689e234ecd9c5ebb93ff633ad733a49f33da54688488b50440d1360',1,'5a922b4f-04b4-11f2-9f57-02fc00000001',0,'6b86b273ff34fce1',NULL,232608469308841,0,8,0,0,0,0,NULL);
/*!40000 ALTER TABLE `account_source_epoch` ENABLE KEYS */;

--
-- Table structure for table `accounts`
--

DROP TABLE IF EXISTS `accounts`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `accounts` (
  `id` bigint(20) NOT NULL,
  `displayname` varchar(512) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `accounts`
--

/*!40000 ALTER TABLE `accounts` DISABLE KEYS */;
INSERT INTO `accounts` VALUES
(10031,'Internal Trading Book'),
(11413,'Private Clients Fund TTXX'),
(22214,'Test Account 20'),
(42422,'Algo Execution Partners'),
(44044,'Trading Account 1'),
(52355,'Big Corporate Fund'),
(62654,'Hedge Fund TXY1'),
(65000,'Zoë & Co');
/*!40000 ALTER TABLE `accounts` ENABLE KEYS */;

--
-- Table structure for table `accountusers`
--

DROP TABLE IF EXISTS `accountusers`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `accountusers` (
  `accountid` bigint(20) NOT NULL,
  `username` varchar(255) NOT NULL,
  PRIMARY KEY (`accountid`,`username`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `accountusers`
--

/*!40000 ALTER TABLE `accountusers` DISABLE KEYS */;
INSERT INTO `accountusers` VALUES
(10031,'sample-user-1'),
(22214,'sample-user-1'),
(22214,'sample-user-2'),
(44044,'sample-user-3');
/*!40000 ALTER TABLE `accountusers` ENABLE KEYS */;

--
-- Table structure for table `risk_control_backlog`
--

DROP TABLE IF EXISTS `risk_control_backlog`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_backlog` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `published` bigint(20) NOT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_backlog`
--

/*!40000 ALTER TABLE `risk_control_backlog` DISABLE KEYS */;
INSERT INTO `risk_control_backlog` VALUES
(1,1);
/*!40000 ALTER TABLE `risk_control_backlog` ENABLE KEYS */;

--
-- Table structure for table `risk_control_capture`
--

DROP TABLE IF EXISTS `risk_control_capture`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_capture` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `stamp` varchar(64) DEFAULT NULL,
  `gap_id` varchar(64) DEFAULT NULL,
  `gap_reason` text DEFAULT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_capture`
--

/*!40000 ALTER TABLE `risk_control_capture` DISABLE KEYS */;
INSERT INTO `risk_control_capture` VALUES
(1,NULL,NULL,NULL);
/*!40000 ALTER TABLE `risk_control_capture` ENABLE KEYS */;

--
-- Table structure for table `risk_control_cursor`
--

DROP TABLE IF EXISTS `risk_control_cursor`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_cursor` (
  `store` varbinary(160) NOT NULL,
  `state` mediumtext NOT NULL,
  `changed_at` datetime(6) NOT NULL,
  PRIMARY KEY (`store`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_cursor`
--

/*!40000 ALTER TABLE `risk_control_cursor` DISABLE KEYS */;
INSERT INTO `risk_control_cursor` VALUES
('','{\"succeededAt\":\"2026-12-31T00:51:51.321Z\",\"uncovered\":[]}','2026-12-31 00:51:51.322273'),
('lake','{\"store\":\"lake\",\"revision\":1,\"position\":{\"epoch\":1,\"version\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\"},\"sweep\":{},\"lagSeconds\":0,\"deltaVersion\":1}','2026-12-31 00:51:51.288276'),
('replica:gateway','{\"store\":\"replica:gateway\",\"revision\":1,\"position\":{\"epoch\":1,\"version\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\"},\"sweep\":{},\"lagSeconds\":0}','2026-12-31 00:51:51.316149'),
('stream','{\"store\":\"stream\",\"revision\":1,\"position\":{\"epoch\":1,\"version\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\"},\"sweep\":{},\"lagSeconds\":0}','2026-12-31 00:51:51.264005'),
('table','{\"store\":\"table\",\"revision\":1,\"position\":{\"epoch\":1,\"version\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\"},\"sweep\":{},\"lagSeconds\":0}','2026-12-31 00:51:51.246576');
/*!40000 ALTER TABLE `risk_control_cursor` ENABLE KEYS */;

--
-- Table structure for table `risk_control_dead_letter`
--

DROP TABLE IF EXISTS `risk_control_dead_letter`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_dead_letter` (
  `version` bigint(20) NOT NULL,
  `reason` text NOT NULL,
  `op` text DEFAULT NULL,
  `record_key` longtext DEFAULT NULL,
  `record` longtext DEFAULT NULL,
  `actor` text DEFAULT NULL,
  `written_at` datetime(6) NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_dead_letter`
--

/*!40000 ALTER TABLE `risk_control_dead_letter` DISABLE KEYS */;
/*!40000 ALTER TABLE `risk_control_dead_letter` ENABLE KEYS */;

--
-- Table structure for table `risk_control_evidence`
--

DROP TABLE IF EXISTS `risk_control_evidence`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_evidence` (
  `number` bigint(20) NOT NULL,
  `kind` varchar(32) NOT NULL,
  `content` longtext NOT NULL,
  `hash` varchar(64) NOT NULL,
  PRIMARY KEY (`number`),
  KEY `by_kind` (`kind`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_evidence`
--

/*!40000 ALTER TABLE `risk_control_evidence` DISABLE KEYS */;
INSERT INTO `risk_control_evidence` VALUES
(1,'policy','{\"actor\":\"anonymous\",\"kind\":\"policy\",\"maxAttempts\":3,\"number\":1,\"time\":\"2026-12-31T00:51:51.245Z\"}','bd561fcf28489051965805f5e9b3ab5ce839a85a24a762a14959cef7878370c8'),
(2,'run','{\"actor\":\"anonymous\",\"findings\":[],\"from\":{\"epoch\":1,\"hash\":\"0000000000000000000000000000000000000000000000000000000000000000\",\"version\":0},\"full\":false,\"keys\":1,\"kind\":\"run\",\"number\":2,\"seal\":\"6973f740a3a939b78b1861927189ea8b60e6988dc26c7f89237172c1767cc815\",\"store\":\"table\",\"time\":\"2026-12-31T00:51:51.245Z\",\"to\":{\"epoch\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\",\"version\":1}}','f0b90b96c1e6a5afa52010a14c24be88a0d77e87bdd2f3d8f140bacab2ecf7f7'),
(3,'run','{\"actor\":\"anonymous\",\"deltaVersion\":1,\"findings\":[],\"from\":{\"epoch\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\",\"version\":1},\"full\":false,\"keys\":1,\"kind\":\"run\",\"number\":3,\"seal\":\"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\",\"store\":\"lake\",\"time\":\"2026-12-31T00:51:51.287Z\",\"to\":{\"epoch\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\",\"version\":1}}','f58b6e1a504d5eb6daf6fbd60d75647e7c86f180e2aad1806584d0bd0d9e19c7');
/*!40000 ALTER TABLE `risk_control_evidence` ENABLE KEYS */;

--
-- Table structure for table `risk_control_finding`
--

DROP TABLE IF EXISTS `risk_control_finding`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_finding` (
  `id` varbinary(16) NOT NULL,
  `store` varbinary(160) NOT NULL,
  `class` varchar(32) NOT NULL,
  `status` varchar(16) NOT NULL,
  `state` longtext NOT NULL,
  PRIMARY KEY (`id`),
  KEY `by_status` (`status`,`store`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_finding`
--

/*!40000 ALTER TABLE `risk_control_finding` DISABLE KEYS */;
/*!40000 ALTER TABLE `risk_control_finding` ENABLE KEYS */;

--
-- Table structure for table `risk_control_first_start`
--

DROP TABLE IF EXISTS `risk_control_first_start`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_first_start` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `adopted_through` text DEFAULT NULL,
  `finished` tinyint(1) NOT NULL,
  `mapping` mediumtext DEFAULT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_first_start`
--

/*!40000 ALTER TABLE `risk_control_first_start` DISABLE KEYS */;
INSERT INTO `risk_control_first_start` VALUES
(1,NULL,1,'{\"fingerprint\":{\"rules\":1,\"table\":\"risk_controls\",\"key\":\"control_key varbinary(255) bytes as text\",\"fields\":{\"accountId\":\"account_id bigint(20) integer as number\",\"ticker\":\"ticker varchar(32) text\",\"enabled\":\"enabled tinyint(1) boolean\",\"halted\":\"halted tinyint(1) boolean\",\"disableReason\":\"disable_reason text text\",\"haltReason\":\"halt_reason text text\"},\"schema\":\"4dfff2d4b563ee1e0cf41b4435e3c4254a6bfd33b42768b9198e986b7b941593\"}}');
/*!40000 ALTER TABLE `risk_control_first_start` ENABLE KEYS */;

--
-- Table structure for table `risk_control_journal`
--

DROP TABLE IF EXISTS `risk_control_journal`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_journal` (
  `version` bigint(20) NOT NULL,
  `epoch` bigint(20) NOT NULL,
  `op` varchar(16) NOT NULL,
  `record_key` varbinary(255) NOT NULL,
  `record` mediumtext DEFAULT NULL,
  `digest` varchar(64) NOT NULL,
  `hash` varchar(64) NOT NULL,
  `actor` varchar(255) NOT NULL,
  `written_at` datetime(6) NOT NULL,
  `trace_context` text DEFAULT NULL,
  `ends_cut` smallint(6) DEFAULT NULL,
  PRIMARY KEY (`version`),
  KEY `by_key` (`record_key`,`version`),
  KEY `by_time` (`written_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_journal`
--

/*!40000 ALTER TABLE `risk_control_journal` DISABLE KEYS */;
INSERT INTO `risk_control_journal` VALUES
(1,1,'put','security:IBM','{\"enabled\":true,\"halted\":true,\"ticker\":\"IBM\"}','ba6c3d6df48c07cc35aa7f53294b80e4467168b16ea6d2bfbe68f8e454c602c7','b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a','operator','2026-12-31 00:51:47.789000',NULL,NULL);
/*!40000 ALTER TABLE `risk_control_journal` ENABLE KEYS */;

--
-- Table structure for table `risk_control_latest`
--

DROP TABLE IF EXISTS `risk_control_latest`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_latest` (
  `record_key` varbinary(255) NOT NULL,
  `version` bigint(20) NOT NULL,
  `op` varchar(16) NOT NULL,
  `record` mediumtext DEFAULT NULL,
  `digest` varchar(64) NOT NULL,
  PRIMARY KEY (`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_latest`
--

/*!40000 ALTER TABLE `risk_control_latest` DISABLE KEYS */;
INSERT INTO `risk_control_latest` VALUES
('security:IBM',1,'put','{\"enabled\":true,\"halted\":true,\"ticker\":\"IBM\"}','ba6c3d6df48c07cc35aa7f53294b80e4467168b16ea6d2bfbe68f8e454c602c7');
/*!40000 ALTER TABLE `risk_control_latest` ENABLE KEYS */;

--
-- Table structure for table `risk_control_migration`
--

DROP TABLE IF EXISTS `risk_control_migration`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_migration` (
  `track` varchar(32) NOT NULL,
  `step` int(11) NOT NULL,
  `oldest_code` int(11) NOT NULL,
  PRIMARY KEY (`track`,`step`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_migration`
--

/*!40000 ALTER TABLE `risk_control_migration` DISABLE KEYS */;
INSERT INTO `risk_control_migration` VALUES
('engine',1,0),
('engine',2,2),
('engine',3,0),
('engine',4,0),
('engine',5,0),
('engine',6,0),
('engine',7,0),
('table',1,0),
('table',2,0);
/*!40000 ALTER TABLE `risk_control_migration` ENABLE KEYS */;

--
-- Table structure for table `risk_control_outbox`
--

DROP TABLE IF EXISTS `risk_control_outbox`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_outbox` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `op` text DEFAULT NULL,
  `record_key` longtext DEFAULT NULL,
  `record` longtext DEFAULT NULL,
  `actor` text DEFAULT substring_index(current_user(),'@',1),
  `written_at` datetime(6) NOT NULL DEFAULT utc_timestamp(6),
  `expected_hash` varchar(64) DEFAULT NULL,
  `trace_context` text DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_outbox`
--

/*!40000 ALTER TABLE `risk_control_outbox` DISABLE KEYS */;
/*!40000 ALTER TABLE `risk_control_outbox` ENABLE KEYS */;

--
-- Table structure for table `risk_control_overwritten`
--

DROP TABLE IF EXISTS `risk_control_overwritten`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_overwritten` (
  `evidence` bigint(20) NOT NULL,
  `finding` varbinary(16) NOT NULL,
  `content` longtext NOT NULL,
  PRIMARY KEY (`evidence`),
  KEY `by_finding` (`finding`,`evidence`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_overwritten`
--

/*!40000 ALTER TABLE `risk_control_overwritten` DISABLE KEYS */;
/*!40000 ALTER TABLE `risk_control_overwritten` ENABLE KEYS */;

--
-- Table structure for table `risk_control_replica`
--

DROP TABLE IF EXISTS `risk_control_replica`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_control_replica` (
  `id` varbinary(128) NOT NULL,
  `report` text NOT NULL,
  `seen_at` datetime(6) NOT NULL,
  `quarantine` text DEFAULT NULL,
  `quarantined_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_control_replica`
--

/*!40000 ALTER TABLE `risk_control_replica` DISABLE KEYS */;
INSERT INTO `risk_control_replica` VALUES
('gateway','{\"position\":{\"epoch\":1,\"version\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\"},\"state\":\"live\",\"streaming\":true,\"quarantines\":0,\"audit\":true}','2026-12-31 00:51:48.843910',NULL,NULL),
('lake-writer','{\"position\":{\"epoch\":1,\"version\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\"},\"state\":\"live\",\"streaming\":true,\"quarantines\":0,\"audit\":true,\"lake\":{\"frontier\":{\"epoch\":1,\"version\":1,\"hash\":\"b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a\"},\"deltaVersion\":1,\"lagSeconds\":0,\"deadLetters\":0}}','2026-12-31 00:51:48.340545',NULL,NULL);
/*!40000 ALTER TABLE `risk_control_replica` ENABLE KEYS */;

--
-- Table structure for table `risk_controls`
--

DROP TABLE IF EXISTS `risk_controls`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_controls` (
  `control_key` varbinary(255) NOT NULL,
  `account_id` bigint(20) DEFAULT NULL,
  `ticker` varchar(32) DEFAULT NULL,
  `enabled` tinyint(1) NOT NULL,
  `halted` tinyint(1) DEFAULT NULL,
  `disable_reason` text DEFAULT NULL,
  `halt_reason` text DEFAULT NULL,
  PRIMARY KEY (`control_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_controls`
--

/*!40000 ALTER TABLE `risk_controls` DISABLE KEYS */;
INSERT INTO `risk_controls` VALUES
('security:IBM',NULL,'IBM',1,1,NULL,NULL);
/*!40000 ALTER TABLE `risk_controls` ENABLE KEYS */;

--
-- Table structure for table `risk_source_epoch`
--

DROP TABLE IF EXISTS `risk_source_epoch`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `risk_source_epoch` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `epoch` bigint(20) NOT NULL,
  `version` bigint(20) NOT NULL,
  `hash` varchar(64) NOT NULL,
  `epoch_start` bigint(20) NOT NULL,
  `origin` varchar(64) NOT NULL,
  `term` bigint(20) NOT NULL DEFAULT 0,
  `lineage` varchar(64) DEFAULT NULL,
  `superseded_by` text DEFAULT NULL,
  `latest_sum` bigint(20) NOT NULL DEFAULT 0,
  `sum_offset` bigint(20) DEFAULT NULL,
  `sequenced_id` bigint(20) NOT NULL DEFAULT 0,
  `outbox_floor` bigint(20) NOT NULL DEFAULT 0,
  `journal_floor` bigint(20) NOT NULL DEFAULT 0,
  `base_sum` bigint(20) NOT NULL DEFAULT 0,
  `erased_through` bigint(20) NOT NULL DEFAULT 0,
  `archived` text DEFAULT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `risk_source_epoch`
--

/*!40000 ALTER TABLE `risk_source_epoch` DISABLE KEYS */;
INSERT INTO `risk_source_epoch` VALUES
(1,1,1,'b8739d5963647618eb127f25562ab94b1d02bfe346f4eb4000c96cbf00644f0a',1,'5ae05a2a-04b4-11f2-9f57-02fc00000001',0,'6b86b273ff34fce1',NULL,278356023348600,0,1,0,0,0,0,NULL);
/*!40000 ALTER TABLE `risk_source_epoch` ENABLE KEYS */;

--
-- Table structure for table `stocks`
--

DROP TABLE IF EXISTS `stocks`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks` (
  `ticker` varchar(32) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `company_name` varchar(512) NOT NULL,
  PRIMARY KEY (`ticker`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks`
--

/*!40000 ALTER TABLE `stocks` DISABLE KEYS */;
INSERT INTO `stocks` VALUES
('AAPL','Apple'),
('AMZN','Amazon'),
('BAC','Bank of America'),
('BRK.B','Berkshire Hathaway'),
('BRK/A','Name 6 😀'),
('GS','Goldman Sachs'),
('IBM','International Business Machines'),
('JPM','JPMorgan Chase'),
('MS','Morgan Stanley'),
('MSFT','Microsoft');
/*!40000 ALTER TABLE `stocks` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_backlog`
--

DROP TABLE IF EXISTS `stocks_control_backlog`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_backlog` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `published` bigint(20) NOT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_backlog`
--

/*!40000 ALTER TABLE `stocks_control_backlog` DISABLE KEYS */;
INSERT INTO `stocks_control_backlog` VALUES
(1,20);
/*!40000 ALTER TABLE `stocks_control_backlog` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_capture`
--

DROP TABLE IF EXISTS `stocks_control_capture`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_capture` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `stamp` varchar(64) DEFAULT NULL,
  `gap_id` varchar(64) DEFAULT NULL,
  `gap_reason` text DEFAULT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_capture`
--

/*!40000 ALTER TABLE `stocks_control_capture` DISABLE KEYS */;
INSERT INTO `stocks_control_capture` VALUES
(1,NULL,NULL,NULL);
/*!40000 ALTER TABLE `stocks_control_capture` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_cursor`
--

DROP TABLE IF EXISTS `stocks_control_cursor`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_cursor` (
  `store` varbinary(160) NOT NULL,
  `state` mediumtext NOT NULL,
  `changed_at` datetime(6) NOT NULL,
  PRIMARY KEY (`store`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_cursor`
--

/*!40000 ALTER TABLE `stocks_control_cursor` DISABLE KEYS */;
INSERT INTO `stocks_control_cursor` VALUES
('','{\"succeededAt\":\"2026-12-31T00:51:51.206Z\",\"uncovered\":[]}','2026-12-31 00:51:51.207279'),
('lake','{\"store\":\"lake\",\"revision\":1,\"position\":{\"epoch\":2,\"version\":20,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\"},\"sweep\":{},\"lagSeconds\":0,\"deltaVersion\":10}','2026-12-31 00:51:51.178849'),
('replica:gateway','{\"store\":\"replica:gateway\",\"revision\":1,\"position\":{\"epoch\":2,\"version\":20,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\"},\"sweep\":{},\"lagSeconds\":0}','2026-12-31 00:51:51.199967'),
('stream','{\"store\":\"stream\",\"revision\":1,\"position\":{\"epoch\":2,\"version\":20,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\"},\"sweep\":{},\"lagSeconds\":0}','2026-12-31 00:51:51.142284'),
('table','{\"store\":\"table\",\"revision\":1,\"position\":{\"epoch\":2,\"version\":20,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\"},\"sweep\":{},\"lagSeconds\":0}','2026-12-31 00:51:51.084443');
/*!40000 ALTER TABLE `stocks_control_cursor` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_dead_letter`
--

DROP TABLE IF EXISTS `stocks_control_dead_letter`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_dead_letter` (
  `version` bigint(20) NOT NULL,
  `reason` text NOT NULL,
  `op` text DEFAULT NULL,
  `record_key` longtext DEFAULT NULL,
  `record` longtext DEFAULT NULL,
  `actor` text DEFAULT NULL,
  `written_at` datetime(6) NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_dead_letter`
--

/*!40000 ALTER TABLE `stocks_control_dead_letter` DISABLE KEYS */;
INSERT INTO `stocks_control_dead_letter` VALUES
(20,'companyName: Invalid input: expected string, received undefined','put','MS','{\"ticker\":\"MS\"}','controlfeed','2026-12-31 00:51:49.370251');
/*!40000 ALTER TABLE `stocks_control_dead_letter` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_evidence`
--

DROP TABLE IF EXISTS `stocks_control_evidence`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_evidence` (
  `number` bigint(20) NOT NULL,
  `kind` varchar(32) NOT NULL,
  `content` longtext NOT NULL,
  `hash` varchar(64) NOT NULL,
  PRIMARY KEY (`number`),
  KEY `by_kind` (`kind`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_evidence`
--

/*!40000 ALTER TABLE `stocks_control_evidence` DISABLE KEYS */;
INSERT INTO `stocks_control_evidence` VALUES
(1,'epoch','{\"actor\":\"anonymous\",\"from\":{\"epoch\":1,\"hash\":\"d5244079d36add810b122de6c8ec9090b2d907590e3c704a1185825ab461edf4\",\"version\":18},\"kind\":\"epoch\",\"number\":1,\"reason\":\"no reason was given\",\"time\":\"2026-12-31T00:51:49.093Z\",\"to\":{\"epoch\":2,\"hash\":\"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e\",\"version\":19}}','9a3b1df405d8ba99e6df5f78b39d4ecdb84144cd58a87263b48117f3d69d5e1e'),
(2,'policy','{\"actor\":\"anonymous\",\"kind\":\"policy\",\"maxAttempts\":3,\"number\":2,\"time\":\"2026-12-31T00:51:51.083Z\"}','621bf2015001e22aac3182993cf9197d2d0ef32bacdeecb89c24c35d5b5becd2'),
(3,'run','{\"actor\":\"anonymous\",\"findings\":[{\"attempts\":0,\"changed\":\"2026-12-31T00:51:51.083Z\",\"class\":\"digest-mismatch\",\"columns\":[{\"column\":\"company_name\",\"field\":\"companyName\"}],\"detail\":\"the row\'s content is not that of version 6\",\"entry\":{\"hash\":\"b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47\",\"version\":6},\"firstSeen\":\"2026-12-31T00:51:51.083Z\",\"id\":\"ef392b3c89a0a33f\",\"key\":\"GS\",\"repairing\":false,\"source\":\"security\",\"status\":\"open\",\"store\":\"table\"},{\"attempts\":1,\"changed\":\"2026-12-31T00:51:51.083Z\",\"class\":\"dead-lettered\",\"detail\":\"the source set the change at version 20 aside\",\"entry\":{\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\",\"version\":20},\"firstSeen\":\"2026-12-31T00:51:51.083Z\",\"id\":\"97ea84b835e0c64f\",\"key\":\"MS\",\"repairing\":false,\"source\":\"security\",\"status\":\"open\",\"store\":\"table\"}],\"from\":{\"epoch\":1,\"hash\":\"0000000000000000000000000000000000000000000000000000000000000000\",\"version\":0},\"full\":false,\"keys\":11,\"kind\":\"run\",\"number\":3,\"seal\":\"9ee1a11be7e92bdc8ee224f2054a85980e5a3d4952fe6847f0c36111bcd9181b\",\"store\":\"table\",\"time\":\"2026-12-31T00:51:51.083Z\",\"to\":{\"epoch\":2,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\",\"version\":20}}','dc48b2ac2c0d201d690dbe5ce305fea7fd8ad3ef8200aeb8a2ba454ba03fec61'),
(4,'re-fold','{\"actor\":\"anonymous\",\"finding\":{\"attempts\":1,\"changed\":\"2026-12-31T00:51:51.123Z\",\"class\":\"digest-mismatch\",\"columns\":[{\"column\":\"company_name\",\"field\":\"companyName\"}],\"detail\":\"the row\'s content is not that of version 6\",\"entry\":{\"hash\":\"b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47\",\"version\":6},\"firstSeen\":\"2026-12-31T00:51:51.083Z\",\"id\":\"ef392b3c89a0a33f\",\"key\":\"GS\",\"repairing\":false,\"source\":\"security\",\"status\":\"repaired\",\"store\":\"table\"},\"kind\":\"re-fold\",\"number\":4,\"rowsDigest\":\"aac7e968aa0e070e3d006b3c2442e33668d6a3821f60308d79e942f2fa1ad736\",\"time\":\"2026-12-31T00:51:51.123Z\"}','ced4578970bd460907127804d53f6df7ad7d9113bcc9aa9a2f1954515e85dc31'),
(5,'run','{\"actor\":\"anonymous\",\"deltaVersion\":10,\"findings\":[],\"from\":{\"epoch\":2,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\",\"version\":20},\"full\":false,\"keys\":11,\"kind\":\"run\",\"number\":5,\"seal\":\"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\",\"store\":\"lake\",\"time\":\"2026-12-31T00:51:51.178Z\",\"to\":{\"epoch\":2,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\",\"version\":20}}','0cf0f80cdfb9adb0a3ada883db5a9683d18fa8a560ee72d55add8da9b5863872');
/*!40000 ALTER TABLE `stocks_control_evidence` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_finding`
--

DROP TABLE IF EXISTS `stocks_control_finding`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_finding` (
  `id` varbinary(16) NOT NULL,
  `store` varbinary(160) NOT NULL,
  `class` varchar(32) NOT NULL,
  `status` varchar(16) NOT NULL,
  `state` longtext NOT NULL,
  PRIMARY KEY (`id`),
  KEY `by_status` (`status`,`store`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_finding`
--

/*!40000 ALTER TABLE `stocks_control_finding` DISABLE KEYS */;
INSERT INTO `stocks_control_finding` VALUES
('97ea84b835e0c64f','table','dead-lettered','open','{\"class\":\"dead-lettered\",\"key\":\"MS\",\"detail\":\"the source set the change at version 20 aside\",\"entry\":{\"version\":20,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\"},\"id\":\"97ea84b835e0c64f\",\"source\":\"security\",\"store\":\"table\",\"status\":\"open\",\"attempts\":1,\"repairing\":false,\"firstSeen\":\"2026-12-31T00:51:51.083Z\",\"changed\":\"2026-12-31T00:51:51.083Z\"}'),
('ef392b3c89a0a33f','table','digest-mismatch','repaired','{\"class\":\"digest-mismatch\",\"key\":\"GS\",\"detail\":\"the row\'s content is not that of version 6: company_name is \\\"By hand\\\" in the table and \\\"Goldman Sachs\\\" in the journal\",\"columns\":[{\"column\":\"company_name\",\"field\":\"companyName\",\"table\":\"By hand\",\"journal\":\"Goldman Sachs\"}],\"entry\":{\"version\":6,\"hash\":\"b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47\"},\"id\":\"ef392b3c89a0a33f\",\"source\":\"security\",\"store\":\"table\",\"status\":\"repaired\",\"attempts\":1,\"repairing\":false,\"firstSeen\":\"2026-12-31T00:51:51.083Z\",\"changed\":\"2026-12-31T00:51:51.123Z\",\"overwritten\":{\"record\":{\"ticker\":\"GS\",\"companyName\":\"By hand\"}}}');
/*!40000 ALTER TABLE `stocks_control_finding` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_first_start`
--

DROP TABLE IF EXISTS `stocks_control_first_start`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_first_start` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `adopted_through` text DEFAULT NULL,
  `finished` tinyint(1) NOT NULL,
  `mapping` mediumtext DEFAULT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_first_start`
--

/*!40000 ALTER TABLE `stocks_control_first_start` DISABLE KEYS */;
INSERT INTO `stocks_control_first_start` VALUES
(1,NULL,1,'{\"fingerprint\":{\"rules\":1,\"table\":\"stocks\",\"key\":\"ticker varchar(32) text\",\"fields\":{\"ticker\":\"ticker varchar(32) text\",\"companyName\":\"company_name varchar(512) text \\\"\\\"\"},\"schema\":\"3bb06eb26b68a7b3c8db1be629afe7bcfec9e92b68a0620f136f937dc563108b\"}}');
/*!40000 ALTER TABLE `stocks_control_first_start` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_journal`
--

DROP TABLE IF EXISTS `stocks_control_journal`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_journal` (
  `version` bigint(20) NOT NULL,
  `epoch` bigint(20) NOT NULL,
  `op` varchar(16) NOT NULL,
  `record_key` varbinary(255) NOT NULL,
  `record` mediumtext DEFAULT NULL,
  `digest` varchar(64) NOT NULL,
  `hash` varchar(64) NOT NULL,
  `actor` varchar(255) NOT NULL,
  `written_at` datetime(6) NOT NULL,
  `trace_context` text DEFAULT NULL,
  `ends_cut` smallint(6) DEFAULT NULL,
  PRIMARY KEY (`version`),
  KEY `by_key` (`record_key`,`version`),
  KEY `by_time` (`written_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_journal`
--

/*!40000 ALTER TABLE `stocks_control_journal` DISABLE KEYS */;
INSERT INTO `stocks_control_journal` VALUES
(1,1,'put','AAPL','{\"companyName\":\"Apple\",\"ticker\":\"AAPL\"}','cd34b7f1c7f12c63a4aad7f62ead2e2500ec74dc5553ee3b88a43651faa41aec','579a4f69d7ed167aff7d982821fceab8bea66556fcf01226b8c17ed4191c5a89','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(2,1,'put','AMZN','{\"companyName\":\"Amazon\",\"ticker\":\"AMZN\"}','d99f0fc428ab39a6a427d7f0f0c624bea31de64f8bf468b7e6dc5bcc35aaf2e1','2abaa6c2968d59c2fcf52ca523b1bb6f342b742f45548e74aa143a36f694cbbd','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(3,1,'put','BAC','{\"companyName\":\"Bank of America\",\"ticker\":\"BAC\"}','826d2e1bd3fca080a0d9f3487bbf6c38176641f8bc93f71859ec717bd7d6802a','de96003e9a4f3a77656e42eb99daf1c54850a8cf077b60636d98a19a1f0266d3','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(4,1,'put','BRK.B','{\"companyName\":\"Berkshire Hathaway\",\"ticker\":\"BRK.B\"}','a703fc998a81a83a8b247e6282f1d73f5b3d8c10b177eae3c48d1a709fc1d68c','659f93ef7aba57a3551e481adbcd31f5d21e17b94973d60fea83318bcb8cdfb0','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(5,1,'put','C','{\"companyName\":\"Citigroup\",\"ticker\":\"C\"}','f8f88becc4cfbbd7931e28d7f4733e105bc8e38eec317dd5a141adf180d034e5','0a2812523c808a38b2eca382b575e17543295b8152782e69d8947ec02c31d6de','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(6,1,'put','GS','{\"companyName\":\"Goldman Sachs\",\"ticker\":\"GS\"}','3c0da0bda7c801dccdda9928c001e79c932c088fd77a93fc72159df8f77c7a18','b4767c953fba913420f54ce7438222771a3937211aff7f13f63358ce18224d47','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(7,1,'put','IBM','{\"companyName\":\"International Business Machines\",\"ticker\":\"IBM\"}','ae309584561fd0ee1c2f9bc4e306c4602d7db7bdff173273b267dcf036868360','b4dffd2c5477b0698334ac3da225245d8b286095db4235c9afae32fab8387d60','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(8,1,'put','JPM','{\"companyName\":\"JPMorgan Chase\",\"ticker\":\"JPM\"}','499f964bc7d01f7dd02561987feb1fd36edd7f7d33a95e1898a32262f607680a','9ab8080f4d5c8099fb0748126de6bd0c13bfa0036a10b645b2337917ed534efe','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(9,1,'put','MS','{\"companyName\":\"Morgan Stanley\",\"ticker\":\"MS\"}','b8331b607a42240e5b2f4490901cec63f6a65571affaa9658337bd43a933f9e3','b48278d6fbf74fdec864e4fc20a2073a330ec995ceb82c419717f51a989e8e84','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(10,1,'put','MSFT','{\"companyName\":\"Microsoft\",\"ticker\":\"MSFT\"}','a7ea1dc9ca200981b779822294c66c4d53fff96718a6a965fb9669ebec1986e4','ab1134d40d591bfa878a52022644fe9f700ce03ebea33e265519c9cdf6caa72f','seed','2026-12-31 00:51:46.530000',NULL,NULL),
(11,1,'put','BRK/A','{\"companyName\":\"Name 0 😀\",\"ticker\":\"BRK/A\"}','770212dd5764508dfd34daa13f7e581b1dc668de93ece2fdf56fb41864cdc852','7fba413d0b2d254b1b931e9a4acb5c275177cdec153c7a07392e73cde11a593d','anonymous','2026-12-31 00:51:48.062000',NULL,NULL),
(12,1,'put','BRK/A','{\"companyName\":\"Name 1 😀\",\"ticker\":\"BRK/A\"}','386f34de34f5543481b6b8d3a52e5a612611b13b57218774e5da0aa4f97d365d','4a9a2a959eb3ce0b9d863b7d7dc4705b85d61fdc9875f500f3624cb38881db53','anonymous','2026-12-31 00:51:48.131000',NULL,NULL),
(13,1,'put','BRK/A','{\"companyName\":\"Name 2 😀\",\"ticker\":\"BRK/A\"}','919f49667c6a5298df19a49eb88d6f9308b787badf93746bfcc730c8139e0c97','86479d0dd9a290acff1f1d07b1cb43c06d8b6f194341ea246e22584e9a2e17e7','anonymous','2026-12-31 00:51:48.228000',NULL,NULL),
(14,1,'put','BRK/A','{\"companyName\":\"Name 3 😀\",\"ticker\":\"BRK/A\"}','c87a9da2b436dfc9d35359d2c33d4f33250b316711751de20b9c2e15560c95b6','10282c53a27e70fe88e7ec592ed812107feea17734ff446465e4aacc80a13908','anonymous','2026-12-31 00:51:48.293000',NULL,NULL),
(15,1,'put','BRK/A','{\"companyName\":\"Name 4 😀\",\"ticker\":\"BRK/A\"}','8208d16edf9e2129b31554b0141395e1fff344e8ea7ba46a46b585dda7c1ebe8','d32e8910f9cbbe5b287c80e986e4ea2ff85f329ce979df516df8854f2d4f79c6','anonymous','2026-12-31 00:51:48.360000',NULL,NULL),
(16,1,'put','BRK/A','{\"companyName\":\"Name 5 😀\",\"ticker\":\"BRK/A\"}','60c6dc35dcd0c5b922402adfc3cfb2f03b34d5d389b8274a3f11843157efbe62','35f495efcb3556725d5836120ace2ec6c6f4207e80b2175ad41e5e8beaf4194a','anonymous','2026-12-31 00:51:48.437000',NULL,NULL),
(17,1,'put','BRK/A','{\"companyName\":\"Name 6 😀\",\"ticker\":\"BRK/A\"}','cdae2a1631e330a4cc6329688f51768abd8a4b5091100a162f9c3e38e3dcb4af','45a96adc87392daa91483c1b0a4437063154a35df8a14dfa1e347837845db5ad','anonymous','2026-12-31 00:51:48.504000',NULL,NULL),
(18,1,'delete','C',NULL,'','d5244079d36add810b122de6c8ec9090b2d907590e3c704a1185825ab461edf4','anonymous','2026-12-31 00:51:48.568000',NULL,NULL),
(19,2,'epoch','',NULL,'','e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e','anonymous','2026-12-31 00:51:49.093000',NULL,NULL),
(20,2,'skip','MS',NULL,'','689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af','controlfeed','2026-12-31 00:51:49.370000',NULL,NULL);
/*!40000 ALTER TABLE `stocks_control_journal` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_latest`
--

DROP TABLE IF EXISTS `stocks_control_latest`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_latest` (
  `record_key` varbinary(255) NOT NULL,
  `version` bigint(20) NOT NULL,
  `op` varchar(16) NOT NULL,
  `record` mediumtext DEFAULT NULL,
  `digest` varchar(64) NOT NULL,
  PRIMARY KEY (`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_latest`
--

/*!40000 ALTER TABLE `stocks_control_latest` DISABLE KEYS */;
INSERT INTO `stocks_control_latest` VALUES
('AAPL',1,'put','{\"companyName\":\"Apple\",\"ticker\":\"AAPL\"}','cd34b7f1c7f12c63a4aad7f62ead2e2500ec74dc5553ee3b88a43651faa41aec'),
('AMZN',2,'put','{\"companyName\":\"Amazon\",\"ticker\":\"AMZN\"}','d99f0fc428ab39a6a427d7f0f0c624bea31de64f8bf468b7e6dc5bcc35aaf2e1'),
('BAC',3,'put','{\"companyName\":\"Bank of America\",\"ticker\":\"BAC\"}','826d2e1bd3fca080a0d9f3487bbf6c38176641f8bc93f71859ec717bd7d6802a'),
('BRK.B',4,'put','{\"companyName\":\"Berkshire Hathaway\",\"ticker\":\"BRK.B\"}','a703fc998a81a83a8b247e6282f1d73f5b3d8c10b177eae3c48d1a709fc1d68c'),
('BRK/A',17,'put','{\"companyName\":\"Name 6 😀\",\"ticker\":\"BRK/A\"}','cdae2a1631e330a4cc6329688f51768abd8a4b5091100a162f9c3e38e3dcb4af'),
('C',18,'delete',NULL,''),
('GS',6,'put','{\"companyName\":\"Goldman Sachs\",\"ticker\":\"GS\"}','3c0da0bda7c801dccdda9928c001e79c932c088fd77a93fc72159df8f77c7a18'),
('IBM',7,'put','{\"companyName\":\"International Business Machines\",\"ticker\":\"IBM\"}','ae309584561fd0ee1c2f9bc4e306c4602d7db7bdff173273b267dcf036868360'),
('JPM',8,'put','{\"companyName\":\"JPMorgan Chase\",\"ticker\":\"JPM\"}','499f964bc7d01f7dd02561987feb1fd36edd7f7d33a95e1898a32262f607680a'),
('MS',20,'skip',NULL,''),
('MSFT',10,'put','{\"companyName\":\"Microsoft\",\"ticker\":\"MSFT\"}','a7ea1dc9ca200981b779822294c66c4d53fff96718a6a965fb9669ebec1986e4');
/*!40000 ALTER TABLE `stocks_control_latest` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_migration`
--

DROP TABLE IF EXISTS `stocks_control_migration`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_migration` (
  `track` varchar(32) NOT NULL,
  `step` int(11) NOT NULL,
  `oldest_code` int(11) NOT NULL,
  PRIMARY KEY (`track`,`step`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_migration`
--

/*!40000 ALTER TABLE `stocks_control_migration` DISABLE KEYS */;
INSERT INTO `stocks_control_migration` VALUES
('engine',1,0),
('engine',2,2),
('engine',3,0),
('engine',4,0),
('engine',5,0),
('engine',6,0),
('engine',7,0),
('table',1,0);
/*!40000 ALTER TABLE `stocks_control_migration` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_outbox`
--

DROP TABLE IF EXISTS `stocks_control_outbox`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_outbox` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `op` text DEFAULT NULL,
  `record_key` longtext DEFAULT NULL,
  `record` longtext DEFAULT NULL,
  `actor` text DEFAULT substring_index(current_user(),'@',1),
  `written_at` datetime(6) NOT NULL DEFAULT utc_timestamp(6),
  `expected_hash` varchar(64) DEFAULT NULL,
  `trace_context` text DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=20 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_outbox`
--

/*!40000 ALTER TABLE `stocks_control_outbox` DISABLE KEYS */;
/*!40000 ALTER TABLE `stocks_control_outbox` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_overwritten`
--

DROP TABLE IF EXISTS `stocks_control_overwritten`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_overwritten` (
  `evidence` bigint(20) NOT NULL,
  `finding` varbinary(16) NOT NULL,
  `content` longtext NOT NULL,
  PRIMARY KEY (`evidence`),
  KEY `by_finding` (`finding`,`evidence`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_overwritten`
--

/*!40000 ALTER TABLE `stocks_control_overwritten` DISABLE KEYS */;
INSERT INTO `stocks_control_overwritten` VALUES
(4,'ef392b3c89a0a33f','{\"salt\":\"bbff085c5922d50bbd8374cecddac6f1\",\"rows\":[{\"ticker\":\"GS\",\"company_name\":\"By hand\"}]}');
/*!40000 ALTER TABLE `stocks_control_overwritten` ENABLE KEYS */;

--
-- Table structure for table `stocks_control_replica`
--

DROP TABLE IF EXISTS `stocks_control_replica`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_control_replica` (
  `id` varbinary(128) NOT NULL,
  `report` text NOT NULL,
  `seen_at` datetime(6) NOT NULL,
  `quarantine` text DEFAULT NULL,
  `quarantined_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_control_replica`
--

/*!40000 ALTER TABLE `stocks_control_replica` DISABLE KEYS */;
INSERT INTO `stocks_control_replica` VALUES
('gateway','{\"position\":{\"epoch\":2,\"version\":20,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\"},\"state\":\"live\",\"streaming\":true,\"quarantines\":1,\"audit\":true}','2026-12-31 00:51:50.522502','{\"reason\":\"epoch-change\",\"detail\":\"version 19 of epoch 2 (e72efe74) does not fit version 18 of epoch 1 (d5244079)\",\"message\":\"{\\\"epoch\\\":2,\\\"version\\\":19,\\\"op\\\":\\\"epoch\\\",\\\"key\\\":\\\"\\\",\\\"hash\\\":\\\"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e\\\",\\\"origin\\\":\\\"bf88479c2821d4ff\\\",\\\"digest\\\":\\\"\\\"}\",\"quarantines\":1}','2026-12-31 00:51:49.517022'),
('lake-writer','{\"position\":{\"epoch\":2,\"version\":20,\"hash\":\"689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af\"},\"state\":\"live\",\"streaming\":true,\"quarantines\":1,\"audit\":true,\"lake\":{\"frontier\":{\"epoch\":2,\"version\":19,\"hash\":\"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e\"},\"deltaVersion\":9,\"lagSeconds\":0.03913496299999861,\"deadLetters\":0}}','2026-12-31 00:51:49.515268','{\"reason\":\"epoch-change\",\"detail\":\"version 19 of epoch 2 (e72efe74) does not fit version 18 of epoch 1 (d5244079)\",\"message\":\"{\\\"epoch\\\":2,\\\"version\\\":19,\\\"op\\\":\\\"epoch\\\",\\\"key\\\":\\\"\\\",\\\"hash\\\":\\\"e72efe74fd74b8d8766b860b6620ea294778a20705bf1cd7a7a20e2802a0f83e\\\",\\\"origin\\\":\\\"bf88479c2821d4ff\\\",\\\"digest\\\":\\\"\\\"}\",\"quarantines\":1}','2026-12-31 00:51:49.518740');
/*!40000 ALTER TABLE `stocks_control_replica` ENABLE KEYS */;

--
-- Table structure for table `stocks_source_epoch`
--

DROP TABLE IF EXISTS `stocks_source_epoch`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks_source_epoch` (
  `singleton` smallint(6) NOT NULL CHECK (`singleton` = 1),
  `epoch` bigint(20) NOT NULL,
  `version` bigint(20) NOT NULL,
  `hash` varchar(64) NOT NULL,
  `epoch_start` bigint(20) NOT NULL,
  `origin` varchar(64) NOT NULL,
  `term` bigint(20) NOT NULL DEFAULT 0,
  `lineage` varchar(64) DEFAULT NULL,
  `superseded_by` text DEFAULT NULL,
  `latest_sum` bigint(20) NOT NULL DEFAULT 0,
  `sum_offset` bigint(20) DEFAULT NULL,
  `sequenced_id` bigint(20) NOT NULL DEFAULT 0,
  `outbox_floor` bigint(20) NOT NULL DEFAULT 0,
  `journal_floor` bigint(20) NOT NULL DEFAULT 0,
  `base_sum` bigint(20) NOT NULL DEFAULT 0,
  `erased_through` bigint(20) NOT NULL DEFAULT 0,
  `archived` text DEFAULT NULL,
  PRIMARY KEY (`singleton`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `stocks_source_epoch`
--

/*!40000 ALTER TABLE `stocks_source_epoch` DISABLE KEYS */;
INSERT INTO `stocks_source_epoch` VALUES
(1,2,20,'689333840873a3a70ac0daecb28a0bec4c10ceed904b4f20db7c835da81be1af',19,'5aaf01b7-04b4-11f2-9f57-02fc00000001',1798678309093,'6b86b273ff34fce1',NULL,156942809816575,0,19,0,0,0,0,NULL);
/*!40000 ALTER TABLE `stocks_source_epoch` ENABLE KEYS */;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;

/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
/*!40014 SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;
/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;
/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;

-- Dump completed on 2026-12-31  0:51:52
