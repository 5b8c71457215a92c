/* POSIX's cksum, for Windows: of the file that the argument names, or of standard input. */
#include <fcntl.h>
#include <inttypes.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

static uint32_t add(uint32_t sum, uint32_t byte) {
    sum ^= byte << 24;
    for (int bit = 0; bit < 8; bit++) sum = sum << 1 ^ (sum >> 31 ? 0x04C11DB7 : 0);
    return sum;
}

int wmain(int count, wchar_t **arguments) {
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    FILE *file = count > 1 ? _wfopen(arguments[1], L"rb") : stdin;
    if (!file) return 1;

    uint32_t sum = 0, length = 0;
    for (int byte; (byte = getc(file)) != EOF; length++) sum = add(sum, (uint32_t)byte);
    for (uint32_t rest = length; rest; rest >>= 8) sum = add(sum, rest & 0xFF);

    char name[1024] = "";
    if (count > 1 && !WideCharToMultiByte(CP_UTF8, 0, arguments[1], -1, name, sizeof name, NULL, NULL)) return 1;
    printf("%" PRIu32 " %" PRIu32 "%s%s\n", ~sum, length, *name ? " " : "", name);
    return 0;
}
