/* Creates the file that its argument names, and holds it until it is killed. Meanwhile nothing can delete the file. */
#include <windows.h>

int main(int count, char **arguments) {
    if (count != 2) return 1;
    if (CreateFileA(arguments[1], GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL) == INVALID_HANDLE_VALUE) return 1;
    Sleep(INFINITE);
}
