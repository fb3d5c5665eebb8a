"""Other people's Delta tools. Each input line is Python to run, and gets one line of JSON back."""

import json
import sys
import traceback

import duckdb  # noqa: F401
import pyarrow as pa  # noqa: F401
import pyarrow.parquet as pq  # noqa: F401
from deltalake import DeltaTable, write_deltalake  # noqa: F401

for line in sys.stdin:
    scope = {**globals(), **json.loads(line)}
    try:
        exec(scope["code"], scope)
        answer = {"result": scope.get("result")}
    except BaseException:
        answer = {"error": traceback.format_exc()}
    print(json.dumps(answer, default=str), flush=True)
