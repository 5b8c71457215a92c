"""A worker process: it answers each request with the same text in capitals."""

import struct
import sys

requests, replies = sys.stdin.buffer, sys.stdout.buffer
sys.stdout = sys.stderr  # A stray print must not spoil the frames.

while head := requests.read(4):
    payload: bytes = requests.read(struct.unpack("<I", head)[0])
    try:
        status, body = 0, payload.decode().upper().encode()
    except UnicodeDecodeError as error:
        status, body = 1, str(error).encode()
    replies.write(struct.pack("<BI", status, len(body)) + body)
    replies.flush()
