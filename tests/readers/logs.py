"""Small files in the formats of harnesses and trackers, written as those tools write them."""

import io
import json
import struct
import zipfile
import zlib

import zstandard

STAMP = "2026-01-05T10-00-00.000000"


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def lm_results(results, sizes, model="m", **more):
    sized = {task: {"original": n, "effective": n} for task, n in sizes.items()}
    content = {"results": results, "versions": {}, "n-samples": sized, "model_name": model}
    return json.dumps(content | more)


def lm_samples(values, metric="acc", name="none", salt=""):
    named = {"filter": name} if name else {}
    return jsonl(
        {"doc_id": i, "doc": {"topic": i % 2}, **named, "doc_hash": f"{salt}{i}", metric: value}
        for i, value in enumerate(values)
    )


def inspect_log(values, model="m", status="success", results=None, **spec):
    """`values` has a list of each item's epochs. An exception stands for an errored sample."""
    samples = [
        {"id": item, "epoch": epoch}
        | (
            {"error": {"message": str(value)}}
            if isinstance(value, Exception)
            else {"scores": {"match": {"value": value}}}
        )
        for item, epochs in enumerate(values)
        for epoch, value in enumerate(epochs, 1)
    ]
    header = {"version": 2, "status": status, "eval": {"task": "t", "model": model, **spec}}
    return header | {"results": results, "samples": samples}


def inspect_archive(log, summaries=True):
    members = {"header.json": {key: value for key, value in log.items() if key != "samples"}}
    members |= {f"samples/{s['id']}_epoch_{s['epoch']}.json": s for s in log["samples"][:50]}
    members |= {"summaries.json": log["samples"]} if summaries else {}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), json.dumps(content), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def zstandard_archive(log, claimed_size=None):
    """A zip whose members have method 93 and two frames each, as Inspect writes large ones."""
    body = directory = b""
    for name, content in ((b"header.json", log), (b"summaries.json", log["samples"])):
        data = json.dumps(content).encode()
        packed = zstandard.compress(data[:9]) + zstandard.compress(data[9:])
        sizes = (zlib.crc32(data), len(packed), claimed_size or len(data), len(name), 0)
        shared = struct.pack("<5H3I2H", 63, 0, 93, 0, 33, *sizes)
        directory += b"PK\1\2\x3f\0" + shared + struct.pack("<3H2I", 0, 0, 0, 0, len(body)) + name
        body += b"PK\3\4" + shared + name + packed
    end = struct.pack("<4H2IH", 0, 0, 2, 2, len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end


def _masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _part(number, body):
    return bytes([number << 3 | 2, len(body)]) + body


def tf_record(payload):
    size = struct.pack("<Q", len(payload))
    return size + _masked_crc(size) + payload + _masked_crc(payload)


def events(points):
    """An event file of (tag, step below 128, value). A value in bytes is a TensorProto."""
    records = [_part(3, b"brain.Event:2")]
    for tag, step, value in points:
        own = _part(8, value) if isinstance(value, bytes) else b"\x15" + struct.pack("<f", value)
        records.append(bytes([0x10, step]) + _part(5, _part(1, _part(1, tag.encode()) + own)))
    return b"".join(map(tf_record, records))


def mlflow_run(run, metrics, status=3, stage="active", **params):
    folder = f"mlruns/1/{run}"
    meta = f"lifecycle_stage: {stage}\nrun_id: '{run}'\nrun_name: n-{run}\nstatus: {status}\n"
    logged = {
        f"{folder}/metrics/{name}": "".join(f"{100 + i} {v} {i}\n" for i, v in enumerate(values))
        for name, values in metrics.items()
    }
    given = {f"{folder}/params/{name}": str(value) for name, value in params.items()}
    return {f"{folder}/meta.yaml": meta} | logged | given


def trec(rows):
    return "".join(f"{measure:<22}\t{query}\t{value}\n" for measure, query, value in rows)
