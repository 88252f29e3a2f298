// Calls of Windows that Wine 8 lacks: three that the wheel's compiler makes, and one of JupyterLab's Rust modules.
typedef int Status;
#define IMPORTED __declspec(dllimport) Status
enum { NOT_IMPLEMENTED = (Status)0xC0000002, INVALID_INFO_CLASS = (Status)0xC0000003 };

IMPORTED NtLockFile(void*, void*, void*, void*, void*, void*, void*, void*, char, char);
IMPORTED NtUnlockFile(void*, void*, void*, void*, void*);
IMPORTED NtSetInformationFile(void*, void*, void*, unsigned, int);
IMPORTED SystemFunction036(void*, unsigned);  // RtlGenRandom

// Wine takes no status block here.
Status FilledNtLockFile(void* file, void* event, void* routine, void* context, void* status, void* offset, void* length,
                        void* key, char at_once, char is_exclusive) {
  Status result = NtLockFile(file, 0, 0, 0, 0, offset, length, 0, at_once, is_exclusive);
  return result == (Status)0xC0000054 ? (Status)0xC0000055 : result;  // its word for "not granted"
}

// Nor here.
Status FilledNtUnlockFile(void* file, void* status, void* offset, void* length) {
  return NtUnlockFile(file, 0, offset, length, 0);
}

// Told that the newer ways to delete and rename do not exist, the compiler uses the older.
Status FilledNtSetInformationFile(void* file, void* status, void* information, unsigned size, int kind) {
  Status result = NtSetInformationFile(file, status, information, size, kind);
  return result == NOT_IMPLEMENTED ? INVALID_INFO_CLASS : result;
}

int ProcessPrng(void* bytes, unsigned long long size) { return (char)SystemFunction036(bytes, size) != 0; }
