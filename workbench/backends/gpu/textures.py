"""Texture and surface objects on the card. An array's texels are kept in plain memory, and copied round a launch."""

from typing import Any

from cuda.bindings import driver

from workbench.backends.gpu.drivers.calls import checked
from workbench.core.texture import Texture

_FORMATS = {"u1": 1, "u2": 2, "u4": 3, "i1": 8, "i2": 9, "i4": 10, "f2": 16, "f4": 32}
_KINDS, _MEMORY = driver.CUresourcetype, driver.CUmemorytype


class CardTexture:
    def __init__(self, texture: Texture, array: Any) -> None:
        """`array` is that of another object on the same texels, if there is one."""
        self.texture, self.array, self._owns_array = texture, array, texture.is_array and array is None
        resource, form = driver.CUDA_RESOURCE_DESC(), driver.CUarray_format(_FORMATS[texture.dtype])
        if self._owns_array:
            shape = driver.CUDA_ARRAY3D_DESCRIPTOR()
            (shape.Width, shape.Height, shape.Depth), shape.Format, shape.NumChannels = (
                texture.sizes,
                form,
                texture.channels,
            )
            shape.Flags = driver.CUDA_ARRAY3D_SURFACE_LDST | driver.CUDA_ARRAY3D_LAYERED * texture.is_layered
            self.array = checked(driver.cuArray3DCreate(shape))
        if texture.is_array:
            resource.resType, resource.res.array.hArray = _KINDS.CU_RESOURCE_TYPE_ARRAY, self.array
        elif texture.sizes[1]:
            resource.resType, rows = _KINDS.CU_RESOURCE_TYPE_PITCH2D, resource.res.pitch2D
            rows.devPtr, rows.format, rows.numChannels = texture.address, form, texture.channels
            rows.width, rows.height, rows.pitchInBytes = *texture.sizes[:2], texture.pitch
        else:
            resource.resType, line = _KINDS.CU_RESOURCE_TYPE_LINEAR, resource.res.linear
            line.devPtr, line.format, line.numChannels = texture.address, form, texture.channels
            line.sizeInBytes = texture.pitch
        create = driver.cuSurfObjectCreate(resource) if texture.is_surface else self._sampled(resource)
        self.handle = int(checked(create))

    def fill(self) -> None:
        if self.array is not None:
            self._copy(plain="src", opaque="dst")

    def read_back(self) -> None:
        self._copy(plain="dst", opaque="src")

    def destroy(self) -> None:
        (driver.cuSurfObjectDestroy if self.texture.is_surface else driver.cuTexObjectDestroy)(self.handle)
        if self._owns_array:
            driver.cuArrayDestroy(self.array)

    def _sampled(self, resource: Any) -> Any:
        texture, how = self.texture, driver.CUDA_TEXTURE_DESC()
        how.addressMode = [driver.CUaddress_mode(each) for each in texture.modes]
        how.filterMode, how.borderColor = driver.CUfilter_mode(int(texture.is_filtered)), list(texture.border)
        how.flags = driver.CU_TRSF_NORMALIZED_COORDINATES * texture.has_normalized_coordinates
        how.flags |= driver.CU_TRSF_READ_AS_INTEGER * (not texture.is_read_as_fraction)
        return driver.cuTexObjectCreate(resource, how, None)

    def _copy(self, plain: str, opaque: str) -> None:
        texture, copy = self.texture, driver.CUDA_MEMCPY3D()
        copy.WidthInBytes, copy.Height, copy.Depth = texture.pitch, max(1, texture.sizes[1]), max(1, texture.sizes[2])
        fields = {
            f"{plain}MemoryType": _MEMORY.CU_MEMORYTYPE_DEVICE,
            f"{plain}Device": texture.address,
            f"{plain}Pitch": texture.pitch,
            f"{plain}Height": copy.Height,
            f"{opaque}MemoryType": _MEMORY.CU_MEMORYTYPE_ARRAY,
            f"{opaque}Array": self.array,
        }
        for name, value in fields.items():
            setattr(copy, name, value)
        checked(driver.cuMemcpy3D(copy))
