/*
 * ONNX Runtime's C API is one struct of over 400 function pointers, and jextract keeps all of a struct or none. So each
 * member that we call is declared here as a function of the member's own type, beside its offset. OrtLibrary resolves
 * such a function by reading the pointer at that offset.
 */
#include <stddef.h>
#include <onnxruntime_c_api.h>

#define MEMBER(name) \
  __typeof__(*((OrtApi *)0)->name) name; \
  enum { name##_offset = offsetof(OrtApi, name) };

MEMBER(AddExternalInitializersFromFilesInMemory)
MEMBER(AddRunConfigEntry)
MEMBER(AddSessionConfigEntry)
MEMBER(AllocatorAlloc)
MEMBER(AllocatorFree)
MEMBER(AllocatorGetStats)
MEMBER(CastTypeInfoToTensorInfo)
MEMBER(CreateAllocator)
MEMBER(CreateAndRegisterAllocator)
MEMBER(CreateArenaCfgV2)
MEMBER(CreateCpuMemoryInfo)
MEMBER(CreateEnv)
MEMBER(CreateRunOptions)
MEMBER(CreateSession)
MEMBER(CreateSessionOptions)
MEMBER(CreateTensorWithDataAsOrtValue)
MEMBER(DisableMemPattern)
MEMBER(DisableTelemetryEvents)
MEMBER(GetAllocatorWithDefaultOptions)
MEMBER(GetDimensions)
MEMBER(GetDimensionsCount)
MEMBER(GetErrorMessage)
MEMBER(GetKeyValue)
MEMBER(GetOnnxTypeFromTypeInfo)
MEMBER(GetSymbolicDimensions)
MEMBER(GetTensorElementType)
MEMBER(GetTensorElementTypeAndShapeDataReference)
MEMBER(GetTensorMutableData)
MEMBER(ReleaseAllocator)
MEMBER(ReleaseArenaCfg)
MEMBER(ReleaseKeyValuePairs)
MEMBER(ReleaseRunOptions)
MEMBER(ReleaseSession)
MEMBER(ReleaseSessionOptions)
MEMBER(ReleaseStatus)
MEMBER(ReleaseTypeInfo)
MEMBER(ReleaseValue)
MEMBER(Run)
MEMBER(RunOptionsSetTerminate)
MEMBER(RunOptionsUnsetTerminate)
MEMBER(SessionGetInputCount)
MEMBER(SessionGetInputName)
MEMBER(SessionGetInputTypeInfo)
MEMBER(SessionGetOutputCount)
MEMBER(SessionGetOutputName)
MEMBER(SessionGetOutputTypeInfo)
MEMBER(SetIntraOpNumThreads)
MEMBER(TensorTypeAndShape_HasShape)
MEMBER(UnregisterAllocator)
