"""A worker process: it answers each request with the same text in capitals."""

import os
import struct
import sys

# The frames move to descriptors of their own, where no print, C library or subprocess can touch them.
requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.stdout = sys.stderr

while head := requests.read(4):
    payload: bytes = requests.read(struct.unpack("<I", head)[0])
    try:
        status, body = 0, payload.decode().upper().encode()
    except UnicodeDecodeError as error:
        status, body = 1, str(error).encode()
    replies.write(struct.pack("<BI", status, len(body)) + body)
    replies.flush()
