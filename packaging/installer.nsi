; The Windows installer. It installs for the current user, so it needs no administrator. See docs/packaging.md.
; makensis /DVERSION=0.2.0 /DDIST=C:\path\to\dist packaging\installer.nsi

Unicode true
Name "Foldwise ${VERSION}"
OutFile "${DIST}\foldwise-${VERSION}-windows-setup.exe"
InstallDir "$LOCALAPPDATA\Programs\Foldwise"
RequestExecutionLevel user
ManifestDPIAware true

!include LogicLib.nsh
!include MUI2.nsh

!define CLASSES "Software\Classes"
!define FILE_TYPE "Foldwise.Bundle"
!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\Foldwise"
!define MUI_FINISHPAGE_RUN "$INSTDIR\foldwise.exe"

!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing.
!macro RequireClosed PROGRAM
  ${While} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "Foldwise is running. Save your work and close it." /SD IDCANCEL IDCANCEL`
      Abort
    ${EndIf}
  ${EndWhile}
!macroend

; Only what was installed goes. Studies, stored fits and the holdout ledger lie elsewhere, and stay.
!macro RemoveProgram
  !insertmacro RequireClosed foldwise.exe
  !insertmacro RequireClosed foldwise-cli.exe
  ${If} ${FileExists} "$INSTDIR\foldwise.exe"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  Delete "$INSTDIR\foldwise.exe"
  Delete "$INSTDIR\foldwise-cli.exe"
  Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
!macroend

!macro AnnounceFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${DIST}\foldwise\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Foldwise.lnk" "$INSTDIR\foldwise.exe"
  WriteRegStr HKCU "${CLASSES}\.foldwise" "" "${FILE_TYPE}"
  WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}" "" "Foldwise bundle"
  WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\DefaultIcon" "" "$INSTDIR\foldwise.exe,0"
  WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\shell\open\command" "" '"$INSTDIR\foldwise.exe" "%1"'
  WriteRegStr HKCU "${UNINSTALL}" DisplayName "Foldwise"
  WriteRegStr HKCU "${UNINSTALL}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL}" DisplayIcon "$INSTDIR\foldwise.exe,0"
  WriteRegStr HKCU "${UNINSTALL}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${UNINSTALL}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL}" NoRepair 1
  !insertmacro AnnounceFileTypes
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Foldwise.lnk"
  DeleteRegKey HKCU "${CLASSES}\.foldwise"
  DeleteRegKey HKCU "${CLASSES}\${FILE_TYPE}"
  DeleteRegKey HKCU "${UNINSTALL}"
  !insertmacro AnnounceFileTypes
SectionEnd
