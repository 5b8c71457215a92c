/* A worker process around a decoder that cannot be trusted: it segfaults on one input and hangs on another. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Stands for the third-party library. It gives the sum of an image's bytes, or -1 if there is no image. */
static int64_t decode(const char *image, uint32_t length) {
    if (strstr(image, "corrupt")) {
        fprintf(stderr, "bad table in %s\n", image);
        volatile int *volatile table = NULL;
        *table = 1;
    }
    while (strstr(image, "endless")) pause();
    int64_t sum = 0;
    for (uint32_t i = 0; i < length; i++) sum += (unsigned char)image[i];
    return length > 0 ? sum : -1;
}

static void reply(uint8_t status, const char *text) {
    uint32_t length = (uint32_t)strlen(text);
    putchar(status);
    for (int shift = 0; shift < 32; shift += 8) putchar((int)(length >> shift & 0xff));
    fputs(text, stdout);
    fflush(stdout);
}

int main(void) {
    uint8_t head[4];
    while (fread(head, 1, sizeof head, stdin) == sizeof head) {
        uint32_t length = head[0] | (uint32_t)head[1] << 8 | (uint32_t)head[2] << 16 | (uint32_t)head[3] << 24;
        char *image = calloc((size_t)length + 1, 1), text[32];
        if (!image || fread(image, 1, length, stdin) != length) return 1;
        int64_t sum = decode(image, length);
        snprintf(text, sizeof text, "%" PRId64, sum);
        reply(sum < 0, sum < 0 ? "the image is empty" : text);
        free(image);
    }
    return 0;
}
