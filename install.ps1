<#
.SYNOPSIS
Installs or upgrades Sweepspace for the current user. It needs no Python and no administrator.
Settings and projects live elsewhere, and are not touched.
#>
param(
    # A folder with Sweepspace's source, a wheel, or a git URL. By default, this script's folder.
    [string]$Source,
    # x64 on Arm too: the terminal engine has no Arm build for Windows.
    [string]$Python = 'cpython-3.13-windows-x86_64-none',
    [string]$UvRelease = 'https://github.com/astral-sh/uv/releases/latest/download'
)
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue' # The bar slows Windows PowerShell's downloads.
if (-not $Source) { $Source = $PSScriptRoot }

function Stop-Install($Why) {
    [Console]::Error.WriteLine("install.ps1: $Why")
    exit 1
}

function Get-Uv {
    $found = Get-Command uv -CommandType Application -ErrorAction SilentlyContinue
    if ($found) { return $found[0].Source }
    $folder = Join-Path $env:LOCALAPPDATA 'sweepspace/uv'
    $name = 'uv-x86_64-pc-windows-msvc.zip'
    $archive = Join-Path ([IO.Path]::GetTempPath()) "$([Guid]::NewGuid()).zip"
    Write-Host "Fetching uv from $UvRelease"
    try {
        Invoke-WebRequest -UseBasicParsing "$UvRelease/$name.sha256" -OutFile $archive
        $published = (-split (Get-Content -LiteralPath $archive -Raw))[0]
        Invoke-WebRequest -UseBasicParsing "$UvRelease/$name" -OutFile $archive
        if ((Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash -ne $published) {
            Stop-Install "$name does not match its published SHA-256, so nothing was installed."
        }
        Expand-Archive -LiteralPath $archive -DestinationPath $folder -Force
    } catch {
        Stop-Install "uv could not be fetched: $_ Check your connection, and run this again."
    } finally {
        Remove-Item -LiteralPath $archive -ErrorAction SilentlyContinue
    }
    Join-Path $folder 'uv.exe'
}

# Windows locks a running program's files, so an upgrade would stop halfway.
if (Get-Process | Where-Object Path -Match '[\\/]sweepspace-tui[\\/](Scripts|bin)[\\/]') {
    Stop-Install 'Sweepspace is running. Run `sweepspace stop --all`, and then this again.'
}
$uv = Get-Uv
# Where output is captured, Windows PowerShell takes uv's progress on stderr for an error.
$ErrorActionPreference = 'Continue'
# The versions that were tested, which belong to this folder's source alone.
$tested = @()
if ($Source -eq $PSScriptRoot) { $tested = '--constraints', (Join-Path $Source 'constraints.txt') }
& $uv tool install --reinstall --compile-bytecode --python $Python @tested $Source
if ($LASTEXITCODE) { Stop-Install 'uv could not install Sweepspace. Its reason is above.' }
& $uv tool update-shell
if ($LASTEXITCODE) { Write-Warning "Add $(& $uv tool dir --bin) to your PATH." }
Write-Host 'Open a new terminal, go to a project, and type sweepspace.'
Write-Host "To remove it: sweepspace uninstall; & '$uv' tool uninstall sweepspace-tui"
