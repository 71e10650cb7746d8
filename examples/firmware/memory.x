/* Far less than the board has, so that outgrowing a small chip is an error. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 32K
  RAM : ORIGIN = 0x20000000, LENGTH = 4K
}
